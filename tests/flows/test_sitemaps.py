from tests.support.running import crawl, outcomes
from tests.support.web import page, reply


def test_a_sitemap_may_be_larger_than_other_bodies(folder, site):
    def sitemap(name, entries):
        entry = f"<url><loc>{site.origin}/{name}/{{}}</loc>{' ' * (11 * 2**20 // entries)}</url>"
        return reply(f"<urlset>{''.join(map(entry.format, range(entries)))}</urlset>", kind="application/xml")

    site.routes["/robots.txt"] = reply(f"Sitemap: {site.origin}/announced", kind="text/plain")
    site.routes["/announced"], site.routes["/seed.xml"] = sitemap("first", 2), sitemap("second", 50_000)
    site.routes["/page.xml"] = page("Large", " " * 11 * 2**20)
    crawl(folder, seeds=[f"{site.origin}/seed.xml", f"{site.origin}/page.xml"], skip=["/second/"])
    found = {url.removeprefix(site.origin): outcome for url, outcome in outcomes(folder).items()}
    assert [found[path] for path in ("/announced", "/seed.xml", "/page.xml")] == ["sitemap", "sitemap", "too-large"]
    assert [sum(path.startswith(name) for path in found) for name in ("/first/", "/second/")] == [2, 50_000]
