"""Chooses the proxy for a server, by kubectl's rules."""

import ipaddress
import os
from contextlib import suppress

from urllib3.util import Url, parse_url

from support.errors import BadInput

PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


def address(text: str, setting: str, schemes: tuple[str, ...] = ("http", "https")) -> Url:
    """Parse a URL, filling in its scheme and port. The error does not quote the URL, which may hold a password."""
    with suppress(ValueError):
        url = parse_url(text if "://" in text else f"http://{text}")
        if url.host and url.scheme in schemes:
            return url._replace(port=url.port or PORTS[url.scheme])
    raise BadInput(f"{setting} is not a URL that begins with {' or '.join(f'{scheme}://' for scheme in schemes)}")


def proxy_for(server: Url, proxy_url: str | None = None) -> Url | None:
    """Return the proxy to use, or None. The kubeconfig's `proxy-url` always wins over the environment's proxy."""
    if proxy_url:
        return address(proxy_url, "the kubeconfig's proxy-url", tuple(PORTS))
    variable = f"{server.scheme}_PROXY".upper()
    if not _variable(variable) or _is_exempt(server):
        return None
    return address(_variable(variable), variable, tuple(PORTS))


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower()) or ""


def _is_exempt(server: Url) -> bool:
    host = str(server.host).strip("[]")
    entries = ["127.0.0.0/8", "::1", *_variable("NO_PROXY").lower().split(",")]
    return host == "localhost" or any(_covers(entry.strip(), host, server.port) for entry in entries)


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Return whether a NO_PROXY entry covers a server: `*`, a network, or an address or domain with optional port."""
    if entry == "*":
        return True
    name, colon, wanted = entry.rpartition(":")
    if not colon or (":" in name and not name.endswith("]")):  # No port, or a bare IPv6 address.
        name, wanted = entry, ""
    if not name or wanted not in ("", str(port)):
        return False
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        domain = name.removeprefix("*") if name.startswith("*.") else name
        return host.endswith(domain) if domain.startswith(".") else f".{host}".endswith(f".{domain}")
    with suppress(ValueError):
        return number in ipaddress.ip_network(name.strip("[]"), strict=False)
    return False
