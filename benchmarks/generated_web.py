"""An endless web on 250 loopback hosts: seeded text on 40 subjects, with about ten new URLs on each page."""

import asyncio
import itertools
import multiprocessing
import random
import socket
from contextlib import contextmanager, suppress

import wordfreq

HOSTS = [f"127.20.0.{number}" for number in range(1, 251)]
_WORDS = [word for word in wordfreq.top_n_list("en", 24_000) if word.isalpha()]
_COMMON = _WORDS[:3_000]
_COMMON_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(_COMMON) + 1)))
_SUBJECTS = [_WORDS[3_000 + subject :: 40] for subject in range(40)]
TOPIC = ", ".join(_SUBJECTS[0][:8])


def _subject(number):
    return _SUBJECTS[max(number % 48 - 8, 0)]  # A fifth of the web is on the topic.


def _title(number):
    words = _subject(number)
    return f"{words[number % 59]}-{words[number % 499]}"


def url(number, port):
    return f"http://{HOSTS[number // 48 % len(HOSTS)]}:{port}/{_subject(number)[0]}/{_title(number)}/{number}"


def page(number, port):
    rng = random.Random(number)
    words = (
        rng.choices(_COMMON, cum_weights=_COMMON_WEIGHTS, k=400)
        + rng.choices(_subject(number)[:60], k=50)
        + rng.choices(_subject(number), k=100)
    )
    rng.shuffle(words)
    targets = [rng.randrange(10**9) for _ in range(10)] + [int(2_000 ** rng.random()) for _ in range(10)]
    links = [f'<a href="{url(target, port)}">{_title(target)}</a>' for target in targets]
    body = "".join(f"<p>{' '.join(words[place::20])} {link}.</p>" for place, link in enumerate(links))
    date = f'<meta name="date" content="2026-0{1 + number % 3}-{1 + number % 28:02}">'
    return f'<html lang="en"><title>{_title(number)}</title>{date}<main>{body}</main>'.encode()


def _serve(port):
    async def answer(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                name = (await reader.readuntil(b"\r\n\r\n")).split()[1].rpartition(b"/")[2]
                status, body = (b"200 OK", page(int(name), port)) if name.isdigit() else (b"404 Not Found", b"")
                writer.write(
                    b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s"
                    % (status, len(body), body)
                )
        writer.close()

    async def run():
        await (await asyncio.start_server(answer, HOSTS, port)).serve_forever()

    asyncio.run(run())


@contextmanager
def serving():
    """Yield the port."""
    with socket.create_server((HOSTS[0], 0)) as probe:
        port = probe.getsockname()[1]
    server = multiprocessing.Process(target=_serve, args=(port,), daemon=True)
    server.start()
    try:
        yield port
    finally:
        server.kill()
