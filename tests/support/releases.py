"""Run an earlier release's own code, taken from the repository's history."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

# The commit of each release that stored a new format.
RELEASES = {"0.1.0": "83db334"}


def release(version, folder):
    """The command of a release, as a function that returns what it printed."""
    archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the history lacks release {version}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")

    def run(*arguments, ok=True):
        command = [sys.executable, "-P", "-c", "from thresher.main import main; main()", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert (done.returncode == 0) is ok, done.stderr
        return done

    return run
