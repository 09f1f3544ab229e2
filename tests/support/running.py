"""Run Thresher as a user does, and look at what it stored."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from sqlalchemy import text

from thresher.storage.crawl import open_crawl
from thresher.storage.views import documents

THRESHER = str(Path(sys.executable).with_name("thresher"))
QUICKLY = ("--delay", "0", "--allow-network", "127.0.0.0/8")
SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=f"the public test files in {SHARED} are absent")
_watched = []


def thresher(*arguments, ok=True, **options):
    done = subprocess.run([THRESHER, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) is ok, done.stderr
    return done


def records(*arguments):
    return [json.loads(line) for line in thresher(*arguments, "--format", "jsonl").stdout.splitlines()]


def crawl(folder, **flags):
    """A run of `thresher crawl` in this process, which saves the start-up."""
    from thresher.creation import prepare_crawl
    from thresher.running import run_crawl

    run_crawl(folder, prepare_crawl(folder, {"delay": 0, "allow_network": ["127.0.0.0/8"]} | flags))


def stored(folder):
    with open_crawl(folder) as opened, opened.database.reading() as connection:
        return {page.url: page for page in documents.export(connection, everything=True, since=None)}


def sql(folder, statement, **values):
    with open_crawl(folder) as opened, opened.database.writing() as connection:
        result = connection.execute(text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else None


def let_days_pass(folder, days):
    sql(folder, "update urls set due_at = due_at - :seconds", seconds=days * 86_400)
    sql(
        folder,
        "update pages set changed_at = changed_at - :seconds, fetched_at = fetched_at - :seconds",
        seconds=days * 86_400,
    )
    sql(
        folder,
        "update pages set obstructed_at = obstructed_at - :seconds, gone_at = gone_at - :seconds",
        seconds=days * 86_400,
    )
    sql(folder, "update robots set fetched_at = fetched_at - :seconds", seconds=days * 86_400)
    sql(folder, "update fetches set fetched_at = fetched_at - :seconds", seconds=days * 86_400)


def outcomes(folder):
    return dict(sql(folder, "select url, coalesce(outcome, state) from urls"))


def configure(folder, **values):
    folder.mkdir(exist_ok=True)
    with (folder / "crawl.toml").open("a") as file:
        file.writelines(f"{name} = {json.dumps(value)}\n" for name, value in values.items())


def break_storing(folder, path):
    """Make the commit of any round that has this page fail, as a fault in the database would."""
    sql(
        folder,
        "create trigger fault before insert on pages when new.url like "
        f"'%{path}' begin select raise(abort, 'the fault'); end",
    )


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def background(*command, **options):
    """A process that is killed, with all its children, when the block ends."""
    process = psutil.Popen(
        list(map(str, command)), **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            for member in [*process.children(recursive=True), process]:
                if not is_gone(member):
                    member.kill()
        process.wait()


@contextmanager
def watched(*command, env=None, **options):
    """A Python program in the `background`, whose log is part of a failed test's output.

    If the block fails, so are the stacks of all the watched programs and their children, as they stood at that moment.
    """
    env = (env or os.environ) | {"PYTHONFAULTHANDLER": "1"}
    with background(*command, env=env, **{"stderr": None} | options) as process:
        _watched.append(process)
        try:
            yield process
        except BaseException:
            _abort_with_stacks([one for one in _watched if one.poll() is None])
            raise
        finally:
            _watched.remove(process)


def _abort_with_stacks(programs):
    members = [member for program in programs for member in (program, *program.children(recursive=True))]
    for member in members:  # So that none reacts to another's end.
        with suppress(psutil.NoSuchProcess):
            member.suspend()
    for member in reversed(members):
        with suppress(psutil.NoSuchProcess):
            print(f"\nProcess {member.pid}, child of {member.ppid()}:", *member.cmdline(), file=sys.stderr, flush=True)
            member.send_signal(signal.SIGABRT)
            member.resume()
            until(lambda member=member: is_gone(member))
