"""Run a command, and measure it with all the processes that it starts."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

THRESHER = str(Path(sys.executable).with_name("thresher"))
LOOPBACK = ["--allow-network", "127.0.0.0/8"]


@dataclass(frozen=True)
class Usage:
    started: float
    ended: float
    cpu: list  # Of (time, CPU seconds so far).
    peak_mb: float

    @property
    def seconds(self):
        return self.ended - self.started

    def cpu_between(self, start, end):
        before, after = (
            max((used for moment, used in self.cpu if moment <= limit), default=0) for limit in (start, end)
        )
        return after - before


def measure(command, **options):
    """Memory is the peak of the summed resident sizes, which counts shared libraries once for each process."""
    started, used, samples, peak = time.time(), {}, [], 0
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options)
    root = psutil.Process(process.pid)
    while process.poll() is None:
        memory = 0
        with suppress(psutil.Error):
            for member in [root, *root.children(recursive=True)]:
                used[member.pid] = sum(member.cpu_times()[:2])
                memory += member.memory_info().rss
        samples.append((time.time(), sum(used.values())))
        peak = max(peak, memory)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    if process.returncode:
        sys.exit(f"{command[:3]} exited with {process.returncode}")
    return Usage(started, time.time(), samples, peak / 2**20)
