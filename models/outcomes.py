"""The names under which everything that happens to a URL is counted and explained."""

from enum import StrEnum


class State(StrEnum):
    """Where a URL stands in the frontier."""

    WAITING = "waiting"
    QUEUED = "queued"  # Leased to the fetch service.
    SELECTED = "selected"  # Its response is in the journal, for a round to claim and commit.
    PRUNED = "pruned"  # Returns when a better path reaches it.
    SKIPPED = "skipped"  # Returns when the scope changes.
    DONE = "done"  # Returns when a revisit or a retry is due.


class Outcome(StrEnum):
    """What came of a URL."""

    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    REDIRECT = "redirect"
    NOINDEX = "noindex"
    OTHER_LANGUAGE = "other-language"
    WALL = "wall"
    SOFT_404 = "soft-404"
    EMPTY_SHELL = "empty-shell"
    NOT_FOUND = "not-found"
    HTTP_ERROR = "http-error"
    SERVER_ERROR = "server-error"
    THROTTLED = "throttled"
    TIMEOUT = "timeout"
    NETWORK_ERROR = "network-error"
    BAD_RESPONSE = "bad-response"
    BAD_REDIRECT = "bad-redirect"
    UNSUPPORTED_TYPE = "unsupported-type"
    TOO_LARGE = "too-large"
    UNREADABLE = "unreadable"
    ROBOTS_DISALLOWED = "robots-disallowed"
    PRIVATE_ADDRESS = "private-address"
    LOGOUT_LINK = "logout-link"
    OUT_OF_SCOPE = "out-of-scope"
    MARKED_IRRELEVANT = "marked-irrelevant"
    FORGOTTEN = "forgotten"
    TRAP = "trap"
    URL_TOO_LONG = "url-too-long"

    @property
    def is_transient(self) -> bool:
        """Whether the same request may well succeed later."""
        return self in {Outcome.SERVER_ERROR, Outcome.THROTTLED, Outcome.TIMEOUT, Outcome.NETWORK_ERROR}

    @property
    def is_document(self) -> bool:
        """Whether the URL gave something that was read: a page, a feed or a sitemap, new or not."""
        return self in {
            Outcome.PAGE,
            Outcome.FEED,
            Outcome.SITEMAP,
            Outcome.UNCHANGED,
            Outcome.DUPLICATE,
            Outcome.NOINDEX,
            Outcome.OTHER_LANGUAGE,
        }

    @property
    def advice(self) -> str:
        """What the outcome means, and what a user can do about it."""
        return _ADVICE[self]


def outcome_of_status(status: int) -> Outcome:
    """What an HTTP status alone says about a URL."""
    if status in {200, 203}:
        return Outcome.PAGE
    if status in {301, 302, 303, 307, 308}:
        return Outcome.REDIRECT
    other = Outcome.SERVER_ERROR if status >= 500 else Outcome.HTTP_ERROR
    return _BY_STATUS.get(status, other)


_BY_STATUS = {
    304: Outcome.UNCHANGED,
    404: Outcome.NOT_FOUND,
    408: Outcome.TIMEOUT,
    410: Outcome.NOT_FOUND,
    429: Outcome.THROTTLED,
    503: Outcome.THROTTLED,
}
_ADVICE = {
    Outcome.PAGE: "Fetched and stored.",
    Outcome.FEED: "A feed; its entries joined the frontier.",
    Outcome.SITEMAP: "A sitemap; its entries joined the frontier.",
    Outcome.UNCHANGED: "Revisited, and the same as before.",
    Outcome.DUPLICATE: "A copy of a page that is exported under another URL.",
    Outcome.REDIRECT: "Redirected; the target joined the frontier.",
    Outcome.NOINDEX: "The page asks not to be indexed, so only its links are used.",
    Outcome.OTHER_LANGUAGE: "Not in a language given with --language, so only its links are used.",
    Outcome.WALL: "A challenge, a login or consent form, a parked domain or an empty reply stood in its place. "
    "Stored text is kept. See the contact and headers settings.",
    Outcome.SOFT_404: "The server answered 200, but the page says that it was not found.",
    Outcome.EMPTY_SHELL: "JavaScript or frames fill the page, so only its links are used. Stored text is kept. "
    "Try the site's feed or sitemap, or import a browser's capture.",
    Outcome.NOT_FOUND: "The link is broken.",
    Outcome.HTTP_ERROR: "The server refused the request. It may want a login, or block crawlers.",
    Outcome.SERVER_ERROR: "The server failed. The URL is tried again later.",
    Outcome.THROTTLED: "The server asked for a pause, and got it. A longer --delay avoids this.",
    Outcome.TIMEOUT: "No whole answer in time. The URL is tried again later; see the timeout setting.",
    Outcome.NETWORK_ERROR: "The connection failed. The URL is tried again later.",
    Outcome.BAD_RESPONSE: "The answer was not valid HTTP, or its compression was broken.",
    Outcome.BAD_REDIRECT: "The redirect loops, goes on too long, or leads to no web address.",
    Outcome.UNSUPPORTED_TYPE: "Not HTML, PDF, text, Markdown, a feed or a sitemap, so it was not downloaded.",
    Outcome.TOO_LARGE: "Past a size limit; see the max_body_mb setting.",
    Outcome.UNREADABLE: "The parser failed on it, or took too long.",
    Outcome.ROBOTS_DISALLOWED: "The site's robots.txt forbids it.",
    Outcome.PRIVATE_ADDRESS: "A private address. If it is yours, pass --allow-network with its range.",
    Outcome.LOGOUT_LINK: "It would end the session of the login in the headers setting, so it was not requested.",
    Outcome.OUT_OF_SCOPE: "Outside --scope or --include, or matched by --skip.",
    Outcome.MARKED_IRRELEVANT: "Marked as irrelevant before it was fetched.",
    Outcome.FORGOTTEN: "Its site was dropped with `thresher forget`.",
    Outcome.TRAP: "It looks like one of an endless series, such as a calendar or a repeating path.",
    Outcome.URL_TOO_LONG: "The address is past the length limit.",
}
