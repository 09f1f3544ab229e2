"""Make a crawl look as if an earlier reader, with faults of its own, had stored it."""

from dataclasses import replace

import numpy as np

from tests.support.running import sql
from thresher.models.parsing.document import Document
from thresher.models.reading import analyse
from thresher.storage.corpus import addresses, pages
from thresher.storage.corpus.pages import NewPage
from thresher.storage.crawl import open_crawl
from thresher.storage.views import documents


def read_as_earlier(folder, misread):
    """Give each page the text that a function makes of its exported record."""
    with open_crawl(folder) as opened, opened.database.writing() as connection:
        numbers = documents.numbers_of(connection, None)
        stored = addresses.of_pages(connection, numbers)
        new = [
            NewPage(
                address=stored[url_id],
                page=replace(
                    analyse(Document(title=page.title, text=misread(page)), page.url, b""),
                    body_hash=stored[url_id].version.body_hash,
                ),
                published=None,
                round=0,
                relevance=page.relevance,
                links=np.zeros(0, np.int64),
                is_new_version=False,
            )
            for url_id, page in zip(numbers, documents.numbered(connection, list(numbers.values())), strict=True)
        ]
        pages.store(connection, new, model=0, fit=0)
    sql(folder, "update pages set reader = 0, last_reader = 0")
