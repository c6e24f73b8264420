"""Where a webhook may point. No message here repeats more of a URL than its host, as the rest may be a token."""

import re
import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from store.errors import InvalidError

Resolver = Callable[[str], list[str]]
"""A host's addresses. Raises `socket.gaierror` if it has none."""

URL_CHARACTERS = 2048
_HOST = re.compile(rb"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]*")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
"""Clouds serve their own machines from these, which not every Python counts as private."""


class RefusedTargetError(InvalidError):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"The host {host} is a private, loopback or link-local address, or resolves to one. "
            f"To send there, start the service with --allow-webhook-host {host}"
        )


def parse_url(text: str) -> httpx2.URL:
    """Creating and sending use this one parser, so they cannot disagree about the host."""
    try:
        url = httpx2.URL(text.strip())
        usable = url.scheme in ("http", "https") and _HOST.fullmatch(url.raw_host) and url.host
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable or len(str(url)) > URL_CHARACTERS or (url.port is not None and not 0 < url.port < 2**16):
        raise InvalidError(
            f"The webhook's url must look like https://example.com/path, in at most {URL_CHARACTERS:,} characters."
        )
    return url


def origin(url: httpx2.URL) -> str:
    """All of a URL that may be shown."""
    hidden = url.raw_path != b"/" or url.userinfo
    return f"{url.scheme}://{url.netloc.decode()}/{'…' if hidden else ''}"


def system_resolver(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def safe_addresses(url: httpx2.URL, allowed_hosts: Sequence[str], resolve: Resolver = system_resolver) -> list[str]:
    """Resolve a URL's host, once. The caller connects to these addresses and never to the name."""
    host = url.raw_host.decode()
    addresses = resolve(host)
    allowed = {_plain(name) for name in allowed_hosts}
    if allowed.isdisjoint([_plain(host), _plain(url.host)]) and not all(_is_public(ip_address(a)) for a in addresses):
        raise RefusedTargetError(host)
    return addresses


def _plain(host: str) -> str:
    return host.strip().strip("[]").removesuffix(".").lower()


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and not any(address in block for block in _INTERNAL)
    inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
    return _is_public(inner) if inner else address in _GLOBAL_UNICAST and address.is_global
