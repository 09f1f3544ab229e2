"""The test webs' pages, each parsed once and then kept on disk, so that hundreds of crawls can be replayed.

`document(web, url)` and `page(web, url)` give what the product's reader makes of a URL, such as
`url_of((host, path))`. Each is worked out on first use, and again when the source that makes it has changed.
"""

import hashlib
import pickle
import sqlite3
import tempfile
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from benchmarks.replay import response_of
from benchmarks.webs import address_of, testweb, url_of
from thresher import models
from thresher.models import limits
from thresher.models.errors import PageError
from thresher.models.parsing.content import parse_response
from thresher.models.parsing.document import Kind
from thresher.models.reading import analyse

WEBS = ("sites", "encyclopedia", "universities", "chinese-news", "manuals")
_FOLDER = Path(tempfile.gettempdir(), "thresher-fitting")
_PARSER = ("parsing/*.*",)
_ANALYSIS = (*_PARSER, "text/*.py", "reading.py", "relevance/prior.py", "relevance/profile.py")


@cache
def _store(patterns):
    root = Path(models.__file__).parent
    sources = b"".join(path.read_bytes() for pattern in patterns for path in sorted(root.glob(pattern)))
    _FOLDER.mkdir(mode=0o700, exist_ok=True)
    store = sqlite3.connect(_FOLDER / hashlib.sha256(sources).hexdigest()[:16], timeout=60, isolation_level=None)
    store.executescript(
        "pragma journal_mode = wal; pragma synchronous = off; create table if not exists kept (key primary key, value)"
    )
    return store


def _kept(patterns, web, url, make):
    store, key = _store(patterns), " ".join([web, *address_of(url)])
    if row := store.execute("select value from kept where key = ?", [key]).fetchone():
        return pickle.loads(row[0])
    store.execute("insert or ignore into kept values (?, ?)", [key, pickle.dumps(value := make())])
    return value


@lru_cache(maxsize=3_000)
def document(web, url):
    """The `Document` at a URL, or None if it gives none."""

    def make():
        response = response_of(web, url_of(address_of(url)))
        try:
            parsed = parse_response(response, Kind.PAGE, limits.SITEMAP_BYTES) if response.status == 200 else None
        except PageError:
            return None
        return parsed and replace(parsed, markdown="")

    return _kept(_PARSER, web, url, make)


@lru_cache(maxsize=20_000)
def page(web, url):
    """The `Page` at a URL, without what only search and phrases need. None for a feed, a sitemap or an error."""

    def make():
        if not (parsed := document(web, url)) or parsed.kind is not Kind.PAGE:
            return None
        return replace(analyse(parsed, url, response_of(web, url).body), text_terms="", title_terms="")

    return _kept(_ANALYSIS, web, url, make)


def addresses(web):
    """The host and path of all that a web serves."""
    return testweb.open_web(web).execute("select host, path from page order by host, path").fetchall()


def fill(pool):
    """Work out all pages, on a pool of processes."""
    _store(_PARSER), _store(_ANALYSIS)  # Two processes cannot create one store at once.
    jobs = [(web, url_of(address)) for web in WEBS for address in addresses(web)]
    pool.starmap(_work_out, jobs, chunksize=200)


def _work_out(web, url):
    page(web, url)
