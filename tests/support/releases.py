"""Run an earlier release's own code, taken from the repository's history."""

import io
import json
import os
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

import pytest

# The commit of each release that stored a new format.
RELEASES = {"0.1.0": "83db334"}
# Runs several commands in one process, which saves a second or more on each. A NUL follows the output of each.
_IN_TURN = """
import json, sys
from thresher.main import main

for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as end:
        if end.code:
            raise
    print(end="\\0", flush=True)
"""


def in_turn(commands, code=None, ok=True):
    """Run commands, with today's code or with that in a folder. Returns the output of each, and all their messages."""
    listed = json.dumps([list(map(str, command)) for command in commands])
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    done = subprocess.run(
        [sys.executable, "-P", "-c", _IN_TURN, listed], env=environment, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode == 0) is ok, done.stderr
    return done.stdout.split("\0")[:-1], done.stderr


def release(version, folder):
    """Unpack a release into a folder, and return `in_turn` for it."""
    archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the history lacks release {version}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return partial(in_turn, code=folder)
