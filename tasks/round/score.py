"""Work out what a round's responses do to the stored pages, and score the pages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from thresher.models.links.outlinks import NO_OUTLINKS
from thresher.models.outcomes import Outcome
from thresher.models.pages.life import PageChanges, StoredPages, Verdict, Visit, apply_visits
from thresher.models.reading import Reading
from thresher.models.relevance.batch import Profiles
from thresher.models.relevance.own_scorer import OwnScorer
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.scorer import Scorer, Scores
from thresher.models.web.sites import belongs_to
from thresher.models.web.urls import url_id
from thresher.storage import Connection, facts
from thresher.storage.corpus import addresses, pages, scores
from thresher.storage.corpus.scores import ScorerVersion
from thresher.storage.crawl import Crawl
from thresher.storage.crawling.journal import Fetched
from thresher.tasks.own_scoring import check_scorer, fetched_page, own_relevance
from thresher.tasks.round.parse import Parsed
from thresher.tasks.rules import admission_of
from thresher.tasks.scoring import Fitted, fit_scorer, load_scorer
from thresher.tasks.step import step

# The scorer is fitted again in every round of a young crawl, then whenever the crawl has grown by this share.
_YOUNG_CRAWL, _GROWTH_TO_REFIT, _MOST_PAGES_PER_FIT = 400, 0.5, 10_000


@dataclass(frozen=True, slots=True)
class Judged:
    """A fetch, and the verdict on it."""

    fetched: Fetched
    reading: Reading
    verdict: Verdict
    is_revisit: bool
    relevance: float = 0.0  # These are the page's `Scores`.
    topicality: float = 0.0
    closeness: float = 0.0

    @property
    def is_harvest(self) -> bool:
        """Whether it gave a page that is exported, with a text that no other URL gave first."""
        address, outcome = self.verdict.address, self.reading.outcome
        is_admitted = address is not None and address.hidden in {None, Outcome.DUPLICATE}
        return is_admitted and outcome.is_document and not self.verdict.original


@dataclass(frozen=True, slots=True)
class Scored:
    """A round's verdicts, and the scorer that gave them."""

    pages: list[Judged]
    changes: PageChanges
    scorer: Scorer
    version: ScorerVersion
    fitted: Fitted | None = None


@step("score")
def score(crawl: Crawl, parsed: list[Parsed]) -> Scored:
    """Give each page its relevance, after letting it teach the scorer if a new fit is due."""
    with crawl.database.reading() as connection:
        check_scorer(crawl, connection)
        judged, changes = _judge(crawl, connection, parsed)
        marks = scores.verdicts(connection)
        own = _own_scores(crawl.scorer, connection, judged, marks) if crawl.scorer else None
        profiles = {
            one.reading.url_id: Profile.unpack(page.profile, is_listing=page.is_listing)
            for one in judged
            if (page := one.reading.page)
        }
        originals = {
            one.reading.url_id: profiles[one.reading.url_id]
            for one in judged
            if one.reading.outcome is Outcome.PAGE and one.is_harvest
        }
        scorer, version = load_scorer(crawl, connection)
        stored = facts.read(connection, facts.Fact.LAST_PAGE, 0)
        grown = stored + len(originals) - version.fitted_at
        fitted = None
        is_due = stored < _YOUNG_CRAWL or grown >= min(_GROWTH_TO_REFIT * stored, _MOST_PAGES_PER_FIT)
        if originals and (is_due or (own is None and scorer.awaits_fit)):
            fitted = fit_scorer(crawl, connection, version, originals, own)
            scorer, version = fitted.scorer, fitted.version
    if own is not None:
        values = (own.get(one.reading.url_id, 0.0) for one in judged)
        judged = [
            replace(one, relevance=value, topicality=value, closeness=value)
            for one, value in zip(judged, values, strict=True)
        ]
        return Scored(judged, changes, scorer, replace(version, model=0), fitted)
    return Scored(_with_scores(judged, profiles, scorer, marks), changes, scorer, version, fitted)


def pages_around(connection: Connection, readings: Sequence[Reading], *, in_bands: Iterable[int] = ()) -> StoredPages:
    """The stored pages that some readings may bear on, and those in some more bands."""
    return addresses.around(
        connection,
        {reading.url_id for reading in readings},
        named=[
            *(reading.page.canonical for reading in readings if reading.page and reading.page.canonical),
            *(url_id(reading.target) for reading in readings if reading.target),
        ],
        in_bands={*in_bands, *(band for reading in readings if reading.page for band in reading.page.look_ups)},
    )


def _own_scores(
    scorer: OwnScorer, connection: Connection, judged: Sequence[Judged], marks: Mapping[int, bool]
) -> dict[int, float]:
    """Ask the user's scorer about new texts. The others keep the scores that it gave them."""
    stored = pages.relevance_of(connection, [one.reading.url_id for one in judged if one.reading.page])
    new = {
        one.reading.url_id: fetched_page(address, page)
        for one in judged
        if (page := one.reading.page) and (address := one.verdict.address) and one.verdict.has_new_text
    }
    return stored | own_relevance(scorer, new, marks)


def _with_scores(
    judged: Sequence[Judged], profiles: dict[int, Profile], scorer: Scorer, marks: dict[int, bool]
) -> list[Judged]:
    """The verdicts, with the scores of those that have a profile."""
    if not profiles:
        return list(judged)
    batch = Profiles(list(profiles), list(profiles.values()))
    figures = zip(*(column.tolist() for column in scorer.scores(batch, marks)), strict=True)
    found = {page: dict(zip(Scores._fields, own, strict=True)) for page, own in zip(profiles, figures, strict=True)}
    return [replace(one, **found.get(one.reading.url_id, {})) for one in judged]


def _judge(crawl: Crawl, connection: Connection, parsed: Sequence[Parsed]) -> tuple[list[Judged], PageChanges]:
    """Tell new pages from edits, unchanged pages, copies and walls."""
    admission = admission_of(crawl, connection)
    visits = [_visit(one, admission.scope.forgotten) for one in parsed]
    readings = [visit.reading for visit in visits]
    stored = pages_around(connection, readings)
    changes = apply_visits(stored, visits, admission)
    return [
        Judged(
            one.fetched,
            _as_judged(reading, verdict),
            verdict,
            is_revisit=not one.fetched.is_replayed
            and (reading.url_id in stored.addresses or one.fetched.revisit_every is not None),
        )
        for one, reading, verdict in zip(parsed, readings, changes.verdicts, strict=True)
    ], changes


def _visit(one: Parsed, forgotten: Sequence[str]) -> Visit:
    past, reading = one.fetched, one.reading
    if any(belongs_to(past.fetch.url, site) for site in forgotten):
        reading = Reading(url_id=reading.url_id, outcome=Outcome.FORGOTTEN)
    return Visit(
        url=past.fetch.url, at=past.fetch.fetched_at, reading=reading, is_seed=past.is_seed, is_reread=past.is_reread
    )


def _as_judged(reading: Reading, verdict: Verdict) -> Reading:
    if not (page := reading.page):
        return reading
    if verdict.outcome in {Outcome.WALL, Outcome.NOINDEX}:
        return replace(reading, outcome=verdict.outcome, page=None)
    # The very same bytes under another URL of one host are how a catch-all page breeds endless links.
    is_catch_all = verdict.original is not None and verdict.original.version.body_hash == page.body_hash
    return replace(
        reading,
        outcome=verdict.outcome,
        detail=page.language if verdict.outcome is Outcome.OTHER_LANGUAGE else reading.detail,
        links=NO_OUTLINKS if is_catch_all else reading.links,
    )
