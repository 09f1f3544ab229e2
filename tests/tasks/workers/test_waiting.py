import threading

import pytest

from thresher.tasks.workers import waiting
from thresher.tasks.workers.pool import StoppedError
from thresher.tasks.workers.waiting import NoAnswerError, answer_of


@pytest.fixture
def answered(monkeypatch):
    monkeypatch.setattr(waiting, "_CHECK_SECONDS", 0.01)
    monkeypatch.setattr(waiting, "_NOTICE_SECONDS", 0.01)
    yield (event := threading.Event())
    event.set()


def test_a_late_answer_is_announced_and_still_counts(answered, caplog):
    assert answer_of("The worker", answered.wait, check=lambda: caplog.records and answered.set()) is True
    assert "The worker has not answered" in caplog.text


def test_a_wait_ends_at_its_limit_or_when_the_check_fails(answered):
    def stop():
        raise StoppedError

    with pytest.raises(NoAnswerError, match="The worker has not answered"):
        answer_of("The worker", answered.wait, check=int, seconds=0.05)
    with pytest.raises(StoppedError):
        answer_of("The worker", answered.wait, check=stop)


def test_a_calls_own_timeout_is_not_taken_for_a_reason_to_wait_on():
    def time_out():
        raise TimeoutError("its own")

    with pytest.raises(TimeoutError, match="its own"):
        answer_of("The worker", time_out, check=int, seconds=5)
