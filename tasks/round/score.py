"""Score a round's pages, and tell new pages from unchanged ones and from copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.links.outlinks import NO_OUTLINKS
from models.outcomes import Outcome
from models.reading import Reading
from models.relevance.profile import Profile, Profiles
from models.relevance.scorer import Scorer
from models.web.sites import belongs_to
from storage import Connection, facts
from storage.corpus import prints, scores
from storage.corpus.prints import StoredPrint
from storage.corpus.scores import ScorerVersion
from storage.crawl import Crawl
from storage.crawling import hosts
from storage.crawling.fetches import Fetched
from tasks.round.parse import Parsed
from tasks.scoring import Fitted, fit_scorer, load_scorer
from tasks.step import step

# The scorer is fitted again in every round of a young crawl, then whenever the crawl has grown by this share.
_YOUNG_CRAWL, _GROWTH_TO_REFIT, _MOST_PAGES_PER_FIT = 400, 0.5, 10_000


@dataclass(frozen=True, slots=True)
class Judged:
    """A fetch, and the verdict on it."""

    fetched: Fetched
    reading: Reading
    earlier: StoredPrint | None = None  # The version that it would replace.
    duplicate_of: int | None = None
    relevance: float = 0.0
    closeness: float = 0.0


@dataclass(frozen=True, slots=True)
class Scored:
    """A round's verdicts, and the scorer that gave them."""

    pages: list[Judged]
    scorer: Scorer
    version: ScorerVersion
    fitted: Fitted | None = None


@step("score")
def score(crawl: Crawl, parsed: list[Parsed]) -> Scored:
    """Give each page its relevance, after letting it teach the scorer if a new fit is due."""
    with crawl.database.reading() as connection:
        judged = _recognise(crawl, connection, parsed)
        profiles = {one.reading.url_id: Profile.unpack(one.reading.page.profile) for one in judged if one.reading.page}
        originals = {
            one.reading.url_id: profiles[one.reading.url_id] for one in judged if one.reading.outcome is Outcome.PAGE
        }
        scorer, version = load_scorer(crawl, connection)
        stored = facts.read(connection, facts.Fact.LAST_PAGE, 0)
        grown = stored + len(originals) - version.fitted_at
        fitted = None
        if originals and (stored < _YOUNG_CRAWL or grown >= min(_GROWTH_TO_REFIT * stored, _MOST_PAGES_PER_FIT)):
            fitted = fit_scorer(crawl, connection, version, originals)
            scorer, version = fitted.scorer, fitted.version
        marks = scores.verdicts(connection)
    return Scored(with_scores(judged, profiles, scorer, marks), scorer, version, fitted)


def with_scores(
    judged: Sequence[Judged], profiles: dict[int, Profile], scorer: Scorer, marks: dict[int, bool]
) -> list[Judged]:
    """The verdicts, with the scores of those that have a profile."""
    if not profiles:
        return list(judged)
    batch = Profiles(list(profiles), list(profiles.values()))
    found = dict(
        zip(
            profiles,
            zip(scorer.predict(batch, marks).tolist(), scorer.closeness(batch).tolist(), strict=True),
            strict=True,
        )
    )
    return [
        replace(one, relevance=pair[0], closeness=pair[1]) if (pair := found.get(one.reading.url_id)) else one
        for one in judged
    ]


def _recognise(crawl: Crawl, connection: Connection, parsed: list[Parsed]) -> list[Judged]:
    earlier = prints.of_urls(connection, [one.reading.url_id for one in parsed])
    bands = prints.in_bands(connection, {band for one in parsed if one.reading.page for band in one.reading.page.bands})
    forgotten = hosts.sites_with(connection, hosts.Standing.FORGOTTEN)
    languages, marks = crawl.settings.languages, scores.verdicts(connection)
    judged = []
    for one in parsed:
        reading, page, before, original = one.reading, one.reading.page, earlier.get(one.reading.url_id), None
        if any(belongs_to(one.fetched.fetch.url, site) for site in forgotten):
            reading = Reading(url_id=reading.url_id, outcome=Outcome.FORGOTTEN)
        elif (
            page
            and before
            and (before.fingerprint.exact, before.fingerprint.title) == (page.fingerprint.exact, page.fingerprint.title)
        ):
            reading = replace(reading, outcome=Outcome.UNCHANGED)
        elif page:
            others = (other for band in page.bands for other in bands.get(band, ()) if other.url_id != reading.url_id)
            original = (
                None
                if reading.url_id in marks
                else next((other for other in others if page.fingerprint.matches(other.fingerprint)), None)
            )
            if original:
                # The very same bytes under another URL of one host are how a catch-all page breeds endless links.
                links = NO_OUTLINKS if original.body_hash == page.body_hash else reading.links
                reading = replace(reading, outcome=Outcome.DUPLICATE, links=links)
            else:
                for band in page.bands:
                    bands.setdefault(band, []).append(StoredPrint(reading.url_id, 0, page.body_hash, page.fingerprint))
                if languages and page.language not in languages:
                    reading = replace(reading, outcome=Outcome.OTHER_LANGUAGE, detail=page.language)
        judged.append(Judged(one.fetched, reading, before, original.url_id if original else None))
    return judged
