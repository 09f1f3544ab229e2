"""Choose the address under which a page is exported, and say which of its copies are in doubt."""

from collections.abc import Iterator, Sequence

from thresher.models.pages.address import Address


def choose_primary(addresses: Sequence[Address], admitted: Sequence[Address], former: Address) -> Address:
    """The best of a page's addresses, given those that may be exported and the one that was primary until now.

    In order, it is admitted, is known to be up to date, is live, is canonical, has followed the page's edits, and has
    a plain URL. An address that is gone never stands in for a live one that is out of scope.
    """
    if len(addresses) == 1:
        return addresses[0]
    if former in admitted and former.is_live and not former.obstacle:  # Another reader's text is no cause for a change.
        admitted = [one for one in admitted if one.has_reader_of(former)]
    lives_on = any(one.gone_at is None for one in addresses)
    eligible = [one for one in admitted if one.gone_at is None or one.id == former.id or not lives_on] or addresses
    current = [
        one
        for one in eligible
        if one.id == former.id or one.has_text_of(former) or one.seen_at >= former.version.changed_at
    ] or eligible
    named = {one.canonical for one in addresses}
    newest = max(current, key=lambda one: (one.version.edits > 0, one.version.changed_at))

    def merit(one: Address) -> tuple[object, ...]:
        has_kept_up = one.has_text_of(newest) or one.version.edits >= newest.version.edits
        return *_standing(one, named), has_kept_up, *_plainness(one)

    return max(current, key=merit)


def in_doubt(addresses: Sequence[Address], primary: Address) -> Iterator[Address]:
    """The copies that a request would settle: those that may be pages of their own, and one that may be primary."""
    named = {one.canonical for one in addresses}
    best = max(addresses, key=lambda one: (*_standing(one, named), *_plainness(one)))
    for one in addresses:
        if one.id != primary.id and one.is_live and (one.id == best.id or not is_copy_of(one, primary)):
            yield one


def is_copy_of(address: Address, primary: Address) -> bool:
    """Whether an address still belongs to a page."""
    if not address.has_reader_of(primary) and address.is_in_step_with(primary):
        return True
    return address.repeats(primary) or address.defers_to(primary) or primary.defers_to(address)


def _standing(address: Address, named: set[int | None]) -> tuple[bool, ...]:
    return address.gone_at is None, address.redirect is None, address.id in named


def _plainness(address: Address) -> tuple[bool, bool, int, int]:
    return "?" not in address.url, address.url.startswith("https"), -len(address.url), -address.id
