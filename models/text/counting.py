"""Numbers in messages."""


def counted(number: int, noun: str) -> str:
    """Such as "1 page" or "1,200 pages"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
