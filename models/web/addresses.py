"""Which network addresses a crawl may connect to."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import zip_longest

from thresher.models.web.urls import host_of, port_of

# IPv6 ranges whose last 32 bits are the IPv4 address really reached (RFC 4291, RFC 6052).
_CARRIES_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
_GLOBAL_UNICAST = ip_network("2000::/3")
# Each one that never answers takes a share of the request's time.
_ADDRESSES_PER_FAMILY = 3


class AddressGuard:
    """Refuses every address that is not public, with two exceptions: allowed ranges, and typed seeds."""

    def __init__(self, *, networks: Iterable[str] = (), typed_seeds: Iterable[str] = ()) -> None:
        self._networks = [ip_network(network) for network in networks]
        self._opened: set[tuple[str, int]] = set()
        for seed in typed_seeds:
            host = host_of(seed).strip("[]")
            with suppress(ValueError):  # A name opens nothing: whoever owns it chooses where it points.
                self._opened.add((host if host == "localhost" else str(ip_address(host)), port_of(seed)))

    def allows(self, host: str, port: int, address: str) -> bool:
        """Whether to connect to `address`, which is what `host` resolved to."""
        reached = _reached(ip_address(address.partition("%")[0]))
        if (host.strip("[]"), port) in self._opened or any(reached in network for network in self._networks):
            return True
        return reached.is_global and not reached.is_multicast and (reached.version == 4 or reached in _GLOBAL_UNICAST)


def connection_order(addresses: Iterable[str]) -> list[str]:
    """A few addresses of each family, alternating, since a machine may have a route to only one (RFC 8305 section 4).

    IPv4 leads, since a broken IPv6 route fails only by timing out.
    """
    distinct = dict.fromkeys(addresses)
    ipv4, ipv6 = ([address for address in distinct if (":" in address) is is_ipv6] for is_ipv6 in (False, True))
    pairs = zip_longest(ipv4[:_ADDRESSES_PER_FAMILY], ipv6[:_ADDRESSES_PER_FAMILY])
    return [address for pair in pairs for address in pair if address]


def _reached(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRIES_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address
