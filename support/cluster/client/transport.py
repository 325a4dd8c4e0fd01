"""The network path to one server: TLS, and the proxy if there is one. Requests and exec streams share it."""

import socket
import ssl
import tempfile
from typing import Any
from urllib.parse import unquote_to_bytes

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from support.cluster.client.proxies import address, proxy_for

TRANSPORT_ERRORS = (urllib3.exceptions.HTTPError, OSError)
CONNECT_SECONDS = 10
KEPT_CONNECTIONS = 8

Headers = list[tuple[str, str]]


def tls_context(authorities: bytes | None, certificate: bytes | None = None, verify: bool = True) -> ssl.SSLContext:
    """Return a TLS context that verifies the chain and host name, against the system's CAs if none are given.

    Python's default context is not used: from 3.13 it refuses chains without key identifiers, as many clusters have.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # An intermediate authority is enough, as for kubectl.
    context.hostname_checks_common_name = False
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif authorities:
        context.load_verify_locations(cadata=authorities.decode("ascii", errors="ignore"))
    else:
        context.load_default_certs()
    if certificate:
        with tempfile.NamedTemporaryFile(buffering=0) as file:  # The ssl module takes a key only from a file.
            file.write(certificate)
            context.load_cert_chain(file.name, password="")
    return context


def root_cause(error: BaseException) -> str:
    return root_cause(error.__cause__) if error.__cause__ else str(error)


class Transport:
    """A pool of connections to one server, direct or through an HTTP or SOCKS proxy."""

    def __init__(
        self, server: str, tls: ssl.SSLContext, server_name: str | None = None, proxy_url: str | None = None
    ) -> None:
        self._server = address(server, f"the server {server}")
        options: dict[str, Any] = {"ssl_context": tls, "server_hostname": server_name, "maxsize": KEPT_CONNECTIONS}
        proxy = proxy_for(self._server, proxy_url)
        if not proxy:
            self._pools = urllib3.PoolManager(**options)
        elif str(proxy.scheme).startswith("socks"):
            # As with kubectl, the proxy always resolves the server's name.
            self._pools = SOCKSProxyManager(proxy._replace(scheme="socks5h").url, **options)
        else:
            user, _, password = (proxy.auth or "").partition(":")
            login = unquote_to_bytes(f"{user}:{password}").decode("latin-1") if proxy.auth else None
            self._pools = urllib3.ProxyManager(
                proxy._replace(auth=None).url,
                proxy_headers=urllib3.make_headers(proxy_basic_auth=login),
                proxy_ssl_context=tls if self._server.scheme == "https" else None,
                **options,
            )

    def send(
        self, method: str, url: str, headers: Headers, body: bytes | None, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        """Send one request without following redirects, and return the response with its body unread."""
        # http.client sends Latin-1, and the API server reads UTF-8.
        encoded = urllib3.HTTPHeaderDict([(name, value.encode().decode("latin-1")) for name, value in headers])
        return self._pools.urlopen(
            method,
            url,
            redirect=False,
            headers=encoded,
            body=body,
            retries=False,
            timeout=urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout),
            preload_content=False,
        )

    def dial(self, timeout: float) -> socket.socket:
        """Return a new socket to the server, with the proxy tunnel and the TLS handshake already done."""
        pool = self._pools.connection_from_url(self._server.url)
        first_hop = pool.proxy or pool
        connection: Any = pool.ConnectionCls(
            host=str(first_hop.host), port=first_hop.port, timeout=timeout, **pool.conn_kw
        )
        if pool.proxy:
            connection.set_tunnel(self._server.host, self._server.port, pool.proxy_headers, pool.proxy.scheme)
        try:
            connection.connect()
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(root_cause(error)) from None
        opened: socket.socket = connection.sock
        return opened
