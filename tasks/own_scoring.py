"""Score pages with the user's own scorer, which sees each version of a page once."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from thresher.models.compression import decompress
from thresher.models.errors import ThresherError
from thresher.models.pages.address import Address
from thresher.models.pages.kinds import kind_of
from thresher.models.reading import Page
from thresher.models.relevance.own_scorer import FetchedPage, OwnScorer
from thresher.storage import Connection, definition
from thresher.storage.corpus import scores
from thresher.storage.crawl import Crawl
from thresher.storage.views import documents
from thresher.tasks.run import until_stopped

# Texts that are in memory at once.
_BATCH = 200


def check_scorer(crawl: Crawl, connection: Connection) -> None:
    """Refuse to add pages that would be scored in another way than the stored ones. Only a crawl's run can switch."""
    if bool(stored := definition.scorer_name(connection)) != bool(crawl.scorer):
        raise ThresherError(
            f"This crawl's pages were scored by {stored or 'the built-in scorer'}. "
            "To change that, run `thresher crawl` with --scorer and --max-pages 0 first."
        )
    if crawl.scorer:
        crawl.scorer.require_function()


def fetched_page(address: Address, page: Page) -> FetchedPage:
    """A page that is not stored yet, as the scorer sees it."""
    text = decompress(page.text).decode()
    return FetchedPage(
        url=address.url,
        title=page.title,
        text=text,
        keywords=documents.keywords_in(page.profile),
        language=page.language,
        published=documents.moment(page.published) if page.published else None,
        fetched_at=documents.moment(address.seen_at),
        site=page.site,
        kind=kind_of(is_listing=page.is_listing),
        author=page.author,
        markdown=documents.markdown_of(page.markdown, text),
    )


def own_relevance(scorer: OwnScorer, pages: Mapping[int, FetchedPage], marks: Mapping[int, bool]) -> dict[int, float]:
    """The relevance of pages, by URL id. A mark overrules the scorer, which is then not asked."""
    asked = {url_id: page for url_id, page in pages.items() if url_id not in marks}
    marked = {url_id: float(marks[url_id]) for url_id in pages if url_id in marks}
    return dict(zip(asked, until_stopped(lambda: scorer.predict(list(asked.values()))), strict=True)) | marked


def rescore_batch(connection: Connection, scorer: OwnScorer, numbers: Mapping[int, int]) -> None:
    """Score stored pages again, given their numbers by URL id."""
    stored = documents.numbered(connection, list(numbers.values()))
    pages = {
        url_id: FetchedPage(**{name: getattr(page, name) for name in FetchedPage.__slots__})
        for url_id, page in zip(numbers, stored, strict=True)
    }
    found = own_relevance(scorer, pages, scores.verdicts(connection))
    scores.set_relevance(connection, list(found), list(found.values()), replace(scores.version(connection), model=0))


def stored_batches(connection: Connection, url_ids: Collection[int] | None) -> list[dict[int, int]]:
    """The numbers of some pages, or of all, in batches for `rescore_batch`."""
    numbers = list(documents.numbers_of(connection, url_ids).items())
    return [dict(numbers[start : start + _BATCH]) for start in range(0, len(numbers), _BATCH)]
