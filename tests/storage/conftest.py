import pytest

from thresher.creation import prepare_crawl
from thresher.storage.crawl import open_crawl


@pytest.fixture
def new_crawl(tmp_path, database):
    """Makes empty crawls. Nothing here fetches their seed."""

    def create(name):
        prepare_crawl(tmp_path / name, {"seeds": ["http://a.test/"]})
        return open_crawl(tmp_path / name)

    return create


@pytest.fixture
def opened(new_crawl):
    with new_crawl("crawl") as crawl:
        yield crawl
