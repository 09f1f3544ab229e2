import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.support.running import until
from thresher.tasks.workers.pool import Pool, StoppedError, WorkerDiedError


def test_a_script_with_no_guard_runs_once_and_nothing_is_imported_from_the_working_folder(tmp_path):
    (crawl := tmp_path / "crawl").mkdir()
    (crawl / "pebble.py").write_text("raise SystemExit('imported')")
    (script := tmp_path / "script.py").write_text(
        "from thresher.tasks.workers.pool import Pool\n"
        "print('started', flush=True)\n"
        "pool = Pool(1)\n"
        "print(pool.submit(abs, -3).result())\n"
        "pool.close()\n"
    )
    done = subprocess.run([sys.executable, script], cwd=crawl, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("started\n3\n", "")


@pytest.mark.parametrize("has_state", [False, True])
def test_a_process_that_dies_between_jobs_is_replaced_unless_it_had_state(has_state):
    with closing(Pool(1, has_state=has_state)) as pool:
        os.kill(first := pool.submit(os.getpid).result(), signal.SIGKILL)
        until(lambda: not pool._pool.active)  # noqa: SLF001
        if has_state:
            with pytest.raises(WorkerDiedError):
                pool.submit(os.getpid)
        else:
            assert pool.submit(os.getpid).result() != first


def test_signals_to_the_group_leave_a_worker_alone_and_closing_ends_its_jobs():
    pool = Pool(1)
    worker = pool.submit(os.getpid).result()
    for number in signal.SIGINT, signal.SIGTERM:
        os.kill(worker, number)
    assert pool.submit(os.getpid).result() == worker
    jobs = [pool.submit(time.sleep, 600) for _ in range(2)]
    pool.close()
    for job in jobs:
        with pytest.raises(StoppedError):
            job.result()
