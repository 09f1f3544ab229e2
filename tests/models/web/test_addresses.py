"""The guard's verdicts alone. Nothing here opens a socket."""

from hypothesis import given
from hypothesis import strategies as st

from thresher.models.web.addresses import AddressGuard

INSIDE = st.sampled_from(
    [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "224.0.0.0/3",
    ]
)
PRIVATE = INSIDE.flatmap(lambda network: st.ip_addresses(network=network))


@given(PRIVATE)
def test_a_private_address_is_refused_in_every_spelling(address):
    high, low = divmod(int(address), 65_536)
    forms = [str(address), f"::ffff:{address}", f"64:ff9b::{address}", f"::{address}", f"2002:{high:x}:{low:x}::1"]
    assert not any(AddressGuard().allows("a.test", 80, form) for form in forms)


@given(
    st.sampled_from(["::1/128", "fc00::/7", "fe80::/10", "fec0::/10", "ff00::/8"]).flatmap(
        lambda network: st.ip_addresses(network=network)
    )
)
def test_private_ipv6_is_refused(address):
    assert not AddressGuard().allows("a.test", 80, str(address))


@given(st.ip_addresses(network="8.0.0.0/7") | st.ip_addresses(network="2a00::/12"))
def test_a_public_address_is_allowed(address):
    assert AddressGuard().allows("a.test", 80, str(address))


@given(PRIVATE, st.integers(1, 65_534))
def test_a_typed_seed_opens_its_own_host_and_port_only(address, port):
    guard = AddressGuard(typed_seeds=[f"http://{address}:{port}/", f"http://a.test:{port}/"])
    assert guard.allows(str(address), port, str(address))
    assert not guard.allows(str(address), port + 1, str(address))
    assert not guard.allows("a.test", port, str(address))
    assert AddressGuard(networks=[f"{address}/32"]).allows("a.test", 80, str(address))
