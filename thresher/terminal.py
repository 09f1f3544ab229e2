"""Write to a terminal. Text from pages must never act as an escape sequence there."""

import re
import sys
from datetime import datetime

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text without control characters, line breaks and tabs aside."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    """Progress and errors go to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    """Answers go to standard output."""
    print(printable("\n".join(lines)))


def local_time(seconds: float) -> str:
    """A moment as the user's clock shows it."""
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M}"
