"""The tables of a crawl. Times are seconds since the epoch, so no database can lose a time zone."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

REVISION = "0007"


class CleanText(TypeDecorator[str]):
    """Text without NUL and lone surrogates, which the databases refuse. All text is stored through it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        """Clean a value on its way in."""
        if value is None or (value.isascii() and "\0" not in value):
            return value
        return value.replace("\0", "").encode("utf-8", "replace").decode()


def _needed(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=None if default is None else text(default))


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _partial(name: str, *columns: Any, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


metadata = MetaData()

# The frontier, and every URL that has left it.
urls = Table(
    "urls",
    metadata,
    _key("id", BigInteger),  # A hash of the URL's key.
    _needed("url", CleanText),
    _needed("host", CleanText),
    _needed("anchor", CleanText),
    _needed("evidence", LargeBinary),
    _needed("kind", Integer, "0"),
    _needed("state", CleanText),
    _needed("priority", Double),
    _needed("attempts", Integer, "0"),
    _needed("is_seed", Boolean, "false"),
    Column("parent", BigInteger),
    Column("outcome", CleanText),
    Column("shares", LargeBinary),
    Column("detail", CleanText),
    _needed("redirects", Integer, "0"),
    Column("round", Integer),  # The round that last claimed it, or zero while its response awaits one.
    Column("due_at", Double),
    Column("revisit_every", Double),
    Column("etag", CleanText),
    Column("modified", CleanText),
    _needed("uses_cookie", Boolean, "false"),  # It is on a chain of redirects that sets one.
    Column("feed_title", CleanText),
    _partial("urls_selected", "round", where="state = 'selected'"),
    _partial("urls_queued", "host", where="state = 'queued'"),
    _partial("urls_due", "due_at", where="due_at IS NOT NULL"),
)
_partial("urls_waiting", urls.c.host, urls.c.priority.desc(), where="state = 'waiting'")

hosts = Table(
    "hosts",
    metadata,
    _key("name", CleanText),
    _needed("site", CleanText),
    Column("best", Double),  # The priority of its best waiting URL.
    _needed("requests", Integer, "0"),
    _needed("urls", Integer, "0"),  # How many different ones those were for.
    _needed("next_at", Double, "0"),
    _needed("pause", Double, "0"),
    _needed("latency", Double, "0.1"),
    _needed("crawl_delay", Double, "0"),
    _needed("address", CleanText, "''"),
    _needed("trouble", CleanText, "''"),
    _needed("asked_for_pause", Boolean, "false"),
    Index("hosts_best", "best"),
    Index("hosts_site", "site"),
)

robots = Table("robots", metadata, _key("origin", CleanText), _needed("text", CleanText), _needed("fetched_at", Double))

# The origins that could not be reached when they were last tried.
outages = Table("outages", metadata, _key("host", CleanText), _key("origin", CleanText), _needed("failed_at", Double))

runs = Table(
    "runs",
    metadata,
    _key("number", Integer),
    _needed("started_at", Double),
    Column("finished_at", Double),
    _needed("limits", CleanText),  # As JSON. A rerun of one of its rounds uses them again.
    Column("flow_run", CleanText),
    Column("stop_reason", CleanText),
    *(_needed(name, Integer, "0") for name in ("requests", "revisits", "pages")),
)

rounds = Table(
    "rounds",
    metadata,
    _key("number", Integer),
    _needed("run", Integer),
    _needed("state", CleanText),
    _needed("has_claimed", Boolean, "false"),
    _needed("started_at", Double),
    Column("flow_run", CleanText),
    Column("error", CleanText),
    Index("rounds_state", "state"),
)

# The journal: one row for each request that ended, written as soon as its response is durable.
fetches = Table(
    "fetches",
    metadata,
    _key("round", Integer),
    _key("url_id", BigInteger),
    _needed("fetched_at", Double),
    _needed("was_requested", Boolean),
    _needed("is_repeat", Boolean, "false"),  # Its URL was requested before.
    Column("outcome", CleanText),  # Empty for a response until its round commits.
    _needed("detail", CleanText),
    Column("file", CleanText),
    Column("start", BigInteger),
    Column("length", Integer),
    Index("fetches_url", "url_id"),
    Index("fetches_file", "file"),
)

warc_files = Table(
    "warc_files",
    metadata,
    _key("name", CleanText),
    _needed("size", BigInteger),
    Column("archived_to", CleanText),
    _needed("is_indexed", Boolean, "false"),
)

# The newest version at each address. Kept narrow, so that a scan of a large crawl is quick:
# the bulk of a page is in the tables after it.
pages = Table(
    "pages",
    metadata,
    _key("number", Integer),  # Rises with every version stored, which makes it the watermark for phrases.
    _needed("url_id", BigInteger),
    _needed("url", CleanText),
    _needed("site", CleanText),
    _needed("title", CleanText),
    _needed("language", CleanText),
    _needed("encoding", CleanText),
    Column("published", Double),
    _needed("is_listing", Boolean),
    _needed("round", Integer),  # Of its first version.
    _needed("fetched_at", Double),
    _needed("changed_at", Double),
    _needed("relevance", Double),
    _needed("model", Integer),  # The version of the topical vectors behind the relevance; zero for none.
    _needed("fit", Integer),  # The same for the scorer's feedback.
    _needed("hub", Double, "0"),
    Column("hidden", CleanText),  # The outcome that keeps it out of exports.
    Column("duplicate_of", BigInteger),  # This and the rest are as in `models.pages.address`.
    _needed("edits", Integer, "0"),
    Column("canonical", BigInteger),
    Column("redirect", BigInteger),
    Column("gone_at", Double),
    Column("expires_at", Double),
    Column("obstacle", CleanText),
    Column("obstructed_at", Double),
    _needed("reader", Integer, "0"),
    Column("rejected_as", CleanText),
    _needed("last_reader", Integer, "0"),  # The newest that has tried to read it, even if in vain.
    _needed("author", CleanText, "''"),
    Column("own_title", CleanText),  # Only if that is no headline. The title is then its feed's, where there is one.
    Index("pages_last_reader", "last_reader"),
    _partial("pages_canonical", "canonical", where="canonical IS NOT NULL"),
    _partial("pages_redirect", "redirect", where="redirect IS NOT NULL"),
    Index("pages_url", "url_id", unique=True),
    Index("pages_relevance", "relevance"),
    _partial("pages_published", "published", where="published IS NOT NULL"),
    _partial("pages_hubs", "hub", where="hub > 0.1"),
    _partial("pages_copies", "duplicate_of", where="duplicate_of IS NOT NULL"),
)

features = Table(
    "features",
    metadata,
    _key("page", Integer),
    _needed("body_hash", BigInteger),
    _needed("text_hash", BigInteger),
    _needed("title_hash", BigInteger),
    _needed("sketch", LargeBinary),
    _needed("profile", LargeBinary),
    _needed("links", LargeBinary),  # The link graph: the ids that the page links to outside its menus.
)

# Both are compressed, as in `models.reading.Page`.
texts = Table("texts", metadata, _key("page", Integer), _needed("text", LargeBinary), Column("markdown", LargeBinary))

# A page's words as hashes, so that back-indexing never has to split text. Short rows leave less of a block empty.
words = Table("words", metadata, _key("page", Integer), _needed("words", LargeBinary))

bands = Table("bands", metadata, _key("band", BigInteger), _key("page", Integer), sqlite_with_rowid=False)

yields = Table(
    "yields",
    metadata,
    _key("id", BigInteger),
    _needed("total", Double),
    _needed("count", Double),
    Column("name", CleanText),  # For folders only.
    *(
        _needed(name, Double, "0")
        for name in "listings closeness speaks seeds new_links promise expected brought".split()
    ),
    sqlite_with_rowid=False,
)

marks = Table(
    "marks",
    metadata,
    _key("url_id", BigInteger),
    _needed("is_relevant", Boolean),
    _needed("is_example", Boolean),
    Column("profile", LargeBinary),  # For an example that is a file.
)

sites = Table("sites", metadata, _key("name", CleanText), _key("standing", CleanText), _key("seed", BigInteger))

candidates = Table(
    "candidates",
    metadata,
    _key("page", Integer),
    _needed("seen_at", Double),
    _needed("packed", LargeBinary),
)

phrases = Table(
    "phrases",
    metadata,
    _key("id", Integer),
    _needed("key", BigInteger),
    _needed("phrase", CleanText),
    _needed("words", CleanText),  # Folded, with spaces between.
    _needed("sites", Integer, "0"),
    _needed("pages", Integer, "0"),
    _needed("contexts", Integer, "0"),
    _needed("noun_uses", Integer, "0"),
    _needed("score", Double, "0"),  # Zero for dates, filler and template text.
    _needed("is_fragment", Boolean, "false"),
    Index("phrases_key", "key", unique=True),
    Index("phrases_score", "score"),
)

# The arrays of `Mentions`, for each page that has been back-indexed.
mentions = Table(
    "mentions", metadata, _key("page", Integer), _needed("phrases", LargeBinary), _needed("uses", LargeBinary)
)

# Pages that were hidden and are shown again, whose candidates have yet to be counted.
shown_again = Table("shown_again", metadata, _key("page", Integer))

# Single values: counters, watermarks, and the small models as arrays.
facts = Table("facts", metadata, _key("name", CleanText), _needed("value", LargeBinary))
