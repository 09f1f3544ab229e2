"""How much of what the default delay allows a crawl reaches, also when a tenth of the hosts are very slow.

python -m benchmarks.politeness
"""

import subprocess
import tempfile

from benchmarks.measure import measure
from benchmarks.speed import LATENCY, seed_file, thresher_command
from benchmarks.webs import print_table, shortest_gap, testweb

# By then every host has pages waiting, and none has yet run out.
WINDOW = 12, 32


def is_slow(host):
    return host.endswith("0")


def rates(latency):
    with testweb.serving("wide", latency=latency) as (port, log), tempfile.TemporaryDirectory() as scratch:
        flags = "--strategy", "breadth-first", "--max-pages", 12_000, "--max-time", WINDOW[1] + 3
        measure(thresher_command(f"{scratch}/crawl", seed_file(scratch, port), *flags), stderr=subprocess.DEVNULL)
    inside = [request for request in log if WINDOW[0] <= request.time - log[0].time < WINDOW[1]]
    seconds = WINDOW[1] - WINDOW[0]
    return len(inside) / seconds, sum(not is_slow(request.host) for request in inside) / seconds, shortest_gap(log)


def main():
    usual, with_slow = rates(LATENCY), rates(lambda host: 10 if is_slow(host) else LATENCY)
    print_table(
        ["Hosts", "Pages a second", "From the 180 others", "Shortest gap (s)"],
        [["All quick", *usual], ["20 take 10 s", *with_slow]],
    )


if __name__ == "__main__":
    main()
