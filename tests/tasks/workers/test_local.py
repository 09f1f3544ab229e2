import os
import time
from contextlib import closing

import pytest

from tests.support.web import page
from thresher.models import limits
from thresher.models.fetching import Response
from thresher.models.outcomes import Outcome
from thresher.models.parsing.document import Kind
from thresher.models.reading import ReadingRules
from thresher.models.web.scope import Scope
from thresher.storage.archive.warc import WarcWriter, response_record
from thresher.tasks.workers.jobs import StoredResponse
from thresher.tasks.workers.local import Workers


class Crashing(Scope):
    """Ends the process in the middle of one page, as a fault in a C parser would."""

    def refusal(self, url, **_):
        if url.endswith("/fatal"):
            os._exit(139)


class Hanging(Scope):
    def refusal(self, url, **_):
        limits.PARSE_SECONDS = 2  # For the pages after this one, in this worker.
        if url.endswith("/fatal"):
            time.sleep(600)


@pytest.mark.parametrize("scope", [Crashing(), Hanging()])
def test_a_page_that_kills_its_parser_costs_that_page_only(tmp_path, scope):
    writer, responses = WarcWriter(tmp_path), []
    for number, link in enumerate(["/fine", "/fatal", "/fine"]):
        record = response_record(
            Response(url=f"http://a.test/{number}", status=200, body=page("T", "", [link]).encode()), 0
        )
        responses.append(StoredResponse(number, writer.append(record), None, Kind.PAGE, is_seed=False))
    with closing(Workers(1, tmp_path)) as workers:
        readings = workers.parse(responses, ReadingRules(scope=scope, topic=None, classic=False, most_bytes=10**6))
    assert [reading.outcome for reading in readings] == [Outcome.PAGE, Outcome.UNREADABLE, Outcome.PAGE]
