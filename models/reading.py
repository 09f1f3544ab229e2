"""Everything that can be learned from one response alone: the work of the parse step."""

import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from xxhash import xxh3_64_intdigest

from thresher.models.compression import compress
from thresher.models.errors import PageError
from thresher.models.fetching import Response
from thresher.models.hashing import hash63
from thresher.models.links.languages import language_signs, wanted_alternates
from thresher.models.links.outlinks import NO_OUTLINKS, LinkReader, Outlinks
from thresher.models.outcomes import Outcome, outcome_of_status
from thresher.models.pages.captures import Capture
from thresher.models.pages.stubs import Stub, stub_in
from thresher.models.pages.walls import CHALLENGE_HEADERS
from thresher.models.parsing.content import parse_response
from thresher.models.parsing.document import Document, Kind, Link
from thresher.models.phrases.candidates import extract_candidates
from thresher.models.phrases.matching import page_words
from thresher.models.relevance.profile import Profile
from thresher.models.relevance.topic import Topic
from thresher.models.text.fingerprints import Fingerprint, fingerprint
from thresher.models.text.keywords import page_keywords
from thresher.models.text.language import detect_language
from thresher.models.text.lexicon import lexicon
from thresher.models.text.traits import page_traits
from thresher.models.web.directives import read_directives
from thresher.models.web.scope import Scope
from thresher.models.web.sites import site_of_host, site_of_page
from thresher.models.web.urls import host_of, resolve_location, url_id


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadingRules:
    """What the parse step must know about the crawl."""

    scope: Scope
    topic: Topic | None
    classic: bool
    most_bytes: int
    languages: frozenset[str] = frozenset()  # To steer toward.


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """A page, analysed and packed for storage."""

    title: str
    has_headline: bool
    author: str
    site: str
    language: str
    encoding: str
    published: float | None
    is_listing: bool
    body_hash: int  # Of the bytes and the host.
    fingerprint: Fingerprint
    bands: list[int]
    profile: bytes
    text: bytes  # Compressed, as are the words.
    markdown: bytes | None  # Compressed with the text as its prefix. None if the document has only plain text.
    words: bytes
    candidates: bytes
    title_terms: str  # Stems, for the full-text index.
    text_terms: str
    canonical: int | None = None  # The id of another URL.
    expires_at: float | None = None

    @property
    def look_ups(self) -> list[int]:
        """The bands in which its copies may be. Those of an earlier reader are also under the hash of their bytes."""
        return [*self.bands, self.body_hash] if self.bands else []

    def with_title(self, title: str) -> Self:
        """The page as it is shown and searched under another title."""
        return replace(self, title=title, title_terms=lexicon(self.language).indexed_terms(title))


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What came of one URL."""

    url_id: int
    outcome: Outcome
    detail: str = ""
    kind: Kind = Kind.PAGE
    page: Page | None = None
    links: Outlinks = NO_OUTLINKS
    entry_titles: dict[int, str] = field(default_factory=dict)  # What a feed calls its own site's pages.
    target: str | None = None  # Where a redirect leads, or the site that a seed feed speaks for.
    has_moved: bool = False  # The redirect is permanent.
    sets_cookie: bool = False  # The redirect does, and may lead back to a URL that now answers otherwise.
    etag: str | None = None
    modified: str | None = None
    recorded_url: str | None = None  # Of an imported page.
    # When the URL of an imported page was later found gone, and where it redirected to then, if anywhere.
    later_absence: tuple[float, str | None] | None = None


def read_response(identity: int, response: Response, rules: ReadingRules, *, expected: Kind, is_seed: bool) -> Reading:
    """Read a response of any status. A bad page gives an outcome, never an exception."""
    outcome = outcome_of_status(response.status)
    if outcome is Outcome.REDIRECT:
        target = resolve_location(response.header("location"), response.url)
        return Reading(
            url_id=identity,
            outcome=outcome if target else Outcome.BAD_REDIRECT,
            detail=target or "",
            target=target,
            has_moved=response.status in {301, 308},
            sets_cookie=bool(response.header("set-cookie")),
        )
    if outcome is not Outcome.PAGE:
        return Reading(url_id=identity, outcome=outcome, detail=f"HTTP {response.status}")
    if challenge := next(filter(response.header, CHALLENGE_HEADERS), None):
        return Reading(url_id=identity, outcome=Outcome.WALL, detail=f"a challenge, by its {challenge} header")
    try:
        document = parse_response(response, expected, rules.most_bytes)
        if stub := stub_in(document):
            return _read_stub(identity, response, document, stub, rules)
        return _read_document(identity, response, document, rules, is_seed=is_seed)
    except PageError as error:
        return Reading(url_id=identity, outcome=error.outcome, detail=error.detail)
    except Exception as error:  # noqa: BLE001 - Parsers raise all sorts on broken files.
        return Reading(url_id=identity, outcome=Outcome.UNREADABLE, detail=f"{type(error).__name__}: {error}"[:200])


def analyse(document: Document, url: str, body: bytes) -> Page:
    """Tokenise a page once, and derive its keywords, phrases, fingerprint and search terms."""
    language = detect_language(document.text or document.title, document.language)
    known = lexicon(language)
    tokens = known.read(document.text)
    words = page_words(tokens)
    candidates = extract_candidates(tokens, words, known)
    prints, bands = fingerprint(tokens["word"], document.title)
    keywords, traits = page_keywords(document, tokens, known), page_traits(document, url, tokens, known)
    text, markdown = (written.encode("utf-8", "replace") for written in (document.text, document.markdown))
    return Page(
        title=document.title,
        has_headline=document.has_headline,
        author=document.author,
        site=site_of_page(url, document.feed),
        language=language,
        encoding=document.encoding,
        published=document.published,
        is_listing=document.is_listing,
        body_hash=xxh3_64_intdigest(body, hash63(host_of(url))) >> 1,
        fingerprint=prints,
        bands=bands,
        profile=Profile.of(keywords, candidates.keys, language, traits).pack(),
        text=compress(text),
        markdown=compress(markdown, prefix=text) if markdown else None,
        words=compress(words.tobytes()),
        candidates=candidates.pack(),
        title_terms=known.indexed_terms(document.title.replace("\0", "")),  # As the database will hold it.
        text_terms=known.indexed_terms(document.text, tokens),
    )


def _read_stub(identity: int, response: Response, document: Document, stub: Stub, rules: ReadingRules) -> Reading:
    is_followed = stub.has_links and not read_directives(document.directives).nofollow
    language = detect_language(document.text or document.title, document.language)
    is_redirect = stub.outcome is Outcome.REDIRECT
    return Reading(
        url_id=identity,
        outcome=stub.outcome,
        detail=stub.detail,
        links=_outlinks(identity, response.url, document, language, rules) if is_followed else NO_OUTLINKS,
        target=document.redirect if is_redirect else None,
        sets_cookie=is_redirect and bool(response.header("set-cookie")),
    )


def _read_document(
    identity: int, response: Response, document: Document, rules: ReadingRules, *, is_seed: bool
) -> Reading:
    directives, links, page = read_directives(document.directives), document.links, None
    if document.kind is Kind.PAGE:
        canonical = document.canonical if document.canonical and url_id(document.canonical) != identity else None
        page = analyse(document, response.url, response.body)
        page = replace(page, canonical=url_id(canonical) if canonical else None, expires_at=directives.expires_at)
        if canonical and site_of_host(host_of(canonical)) == site_of_host(host_of(response.url)):
            links += (Link(canonical, navigation=True),)  # It would give no new text, so it waits like a menu's link.
    language = page.language if page else detect_language(" ".join(link.anchor for link in document.links[:50]))
    home = document.home if is_seed else None
    scope = rules.scope
    if home and scope.sites is not None:  # A feed may be hosted away from the blog that it speaks for.
        scope = replace(scope, sites=scope.sites | {site_of_host(host_of(home))})
    outcome = {Kind.PAGE: Outcome.PAGE, Kind.FEED: Outcome.FEED, Kind.SITEMAP: Outcome.SITEMAP}[document.kind]
    has_expired = directives.expires_at is not None and directives.expires_at <= time.time()
    document, rules = replace(document, links=links), replace(rules, scope=scope)
    return Reading(
        url_id=identity,
        outcome=Outcome.NOINDEX if page and (directives.noindex or has_expired) else outcome,
        detail=f"{document.dropped_links:,} links were unusable or past the limit" if document.dropped_links else "",
        kind=document.kind,
        page=page,
        links=NO_OUTLINKS if directives.nofollow else _outlinks(identity, response.url, document, language, rules),
        entry_titles=_entry_titles(document, response.url) if document.kind is Kind.FEED else {},
        target=home,
        etag=response.header("etag") or None,
        modified=response.header("last-modified") or None,
        recorded_url=response.recorded_url if isinstance(response, Capture) else None,
    )


def _outlinks(identity: int, url: str, document: Document, language: str, rules: ReadingRules) -> Outlinks:
    links = document.links + wanted_alternates(document.translations, rules.languages)
    found = _link_reader(rules.scope, rules.topic, classic=rules.classic).read(links, identity, language)
    if rules.languages and found.urls:
        found.rows["in_language"], found.rows["other_language"] = language_signs(
            found.urls,
            found.anchors,
            document.translations,
            page_url=url,
            page_language="" if document.kind is Kind.SITEMAP else language,
            wanted=rules.languages,
        ).T
    return found


def _entry_titles(feed: Document, url: str) -> dict[int, str]:
    """A link blog or an aggregator gives other sites' pages titles of its own, so those are left out."""
    sites = {site_of_host(host_of(address)) for address in (url, feed.home) if address}
    return {
        url_id(link.url): link.anchor for link in feed.links if link.anchor and site_of_host(host_of(link.url)) in sites
    }


_link_reader = lru_cache(maxsize=2)(LinkReader)
