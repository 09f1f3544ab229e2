"""A run stops when its topic has run dry, and goes where its languages are."""

import random

from tests.support.prose import BIRDS, prose, title_of
from tests.support.running import configure, crawl, let_days_pass, stored
from tests.support.web import page, redirect
from thresher import actions, queries
from thresher.creation import prepare_crawl
from thresher.flows.naming import flags_of
from thresher.models.links import exhaustion
from thresher.models.settings import RunLimits
from thresher.models.text.language_names import COMMON_LANGUAGES
from thresher.storage.folder import read_settings

GERMAN = (
    "die der und mit auf im Vögel Nester Federn Eulen Flügel Eier Wald Frühling bauen fliegen brüten Jungen werden "
    "sind nicht über Gefieder Schnabel Sommer Bäume singen"
).split()


def test_a_dry_crawl_stops_then_follows_only_what_is_new_until_it_is_corrected(folder, site, monkeypatch):
    monkeypatch.setattr(exhaustion, "_SHORTEST_PATIENCE", 10)
    links = [
        (f"/{name}/{n}", title_of(name, n)) for name, count in (("birds", 12), ("money", 80)) for n in range(count)
    ]
    site.routes = {path: page(title, prose(path.split("/")[1], path)) for path, title in links}
    site.routes["/"] = page("Portal", "Welcome to the portal.", links)
    crawl(folder, topic=BIRDS, seeds=[site.origin])
    status, asked = queries.status(folder), len(site.paths)
    assert (status.stop_reason, status.relevant >= 12, asked < 40) == ("its topic has run dry", True, True)

    site.routes |= {
        "/": page("Portal", "Welcome to the portal.", [*links, "/moved", "/loans"]),
        "/moved": redirect("/new"),
        "/new": page("Owls and their nests", prose("birds", "new"), ["/next"]),
        "/next": page("The plumage of finches", prose("birds", "next")),
        "/loans": page("Loans", prose("money", "new"), ["/dead-end"]),
    }
    let_days_pass(folder, 2)
    crawl(folder)
    assert sorted(site.paths[asked:]) == ["/", "/loans", "/moved", "/new", "/next"]
    assert queries.status(folder).has_run_dry

    actions.mark(folder, f"{site.origin}/loans", relevant=False)
    crawl(folder)
    assert (10 <= len(site.paths) - asked - 5 < 30, queries.status(folder).has_run_dry) == (True, True)

    crawl(folder, skip=["/private/"], max_pages=0)
    assert not queries.status(folder).has_run_dry


def test_only_a_budget_that_the_user_gave_is_spent_regardless(tmp_path, monkeypatch):
    def stops(flags):
        return read_settings(tmp_path, flags).stops_when_dry

    assert not stops(prepare_crawl(tmp_path, {"seeds": ["a.test"]}))  # It has no topic.
    assert not stops(prepare_crawl(tmp_path, {"topic": "owls", "max_pages": 1_000}))
    assert stops(prepare_crawl(tmp_path, {"delay": 0}))
    assert (stops(flags_of(RunLimits(delay=2))), stops(flags_of(RunLimits(max_pages=1_000)))) == (True, False)
    with monkeypatch.context() as patched:
        patched.setenv("THRESHER_MAX_PAGES", "1000")
        assert not stops({})
    configure(tmp_path, max_pages=1_000)
    assert not stops({})


def translated_site(site, *, states_hreflang):
    """An index of 26 translations, each with eight pages that link to all the others. Returns the German URLs."""
    codes = [*sorted(COMMON_LANGUAGES - {"de"})[:25], "de"]
    folders = {code: f"/{number}/" if states_hreflang else f"/{code}/" for number, code in enumerate(codes)}

    def menu(name):
        return "".join(
            f'<a href="{path}{name}"{f" hreflang={code}" * states_hreflang}><img src="flag.png"></a>'
            for code, path in folders.items()
        )

    site.routes["/"] = page("The handbook", "Choose one of the translations of this book.") + menu("")
    for code, path in folders.items():
        for name in ["", *"abcdefg"]:
            words = random.Random(name).choices(GERMAN, k=90)
            text = " ".join(words) if code == "de" else prose("birds", path + name)
            site.routes[path + name] = page(f"{text[:20]} {name}", text, "abcdefg") + f"<nav>{menu(name)}</nav>"
    return {site.origin + path for path in site.routes if path.startswith(folders["de"])}


def test_hreflang_leads_a_topical_crawl_to_its_language(folder, site):
    german = translated_site(site, states_hreflang=True)
    crawl(folder, topic="Vögel, Nester", seeds=[site.origin], languages=["de"], max_pages=13)
    assert stored(folder).keys() == german


def test_a_new_language_turns_a_crawl_that_watches_sites(folder, site):
    german = translated_site(site, states_hreflang=False)
    crawl(folder, seeds=[site.origin], languages=["fr"], max_pages=1)
    crawl(folder, languages=["de"], max_pages=12)
    assert (site.paths[1:5].count("/de/"), stored(folder).keys()) == (1, german)
