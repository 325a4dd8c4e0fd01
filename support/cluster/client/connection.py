"""Sends single requests and opens exec streams, with the cluster and user that kubectl would choose."""

import json
import logging
import os
import re
import ssl
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import urllib3

from support.cluster.client.credentials import Credential, Credentials, impersonation, source_of
from support.cluster.client.kubeconfig import find_target
from support.cluster.client.proxies import address
from support.cluster.client.transport import Headers, Transport, tls_context
from support.errors import BadInput

if TYPE_CHECKING:
    from kubernetes.stream.ws_client import WSClient

RETRYABLE_STATUSES = {401, 429, 500, 502, 503, 504}  # 401: a token that is about to be renewed.


class Connection:
    """An authenticated connection to the cluster that kubectl would use."""

    def __init__(self, context: str | None) -> None:
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        target = find_target(context)
        self.context = target.context
        server = (os.environ.get("MASTER") or target.cluster.server).rstrip("/")
        url = address(server, "MASTER" if os.environ.get("MASTER") else f"the server of context {self.context}")
        # Without any login in the URL, which is never sent and would show in each report.
        self.server = f"{url.scheme}://{re.sub('^[^/]*@', '', server.split('://', 1)[-1])}"
        # Called before a write if new credentials were just fetched, since that can take as long as a login.
        self.after_login: Callable[[], None] = lambda: None
        self._cluster = target.cluster.model_copy(update={"server": self.server})
        self._secure = url.scheme == "https"
        # Like kubectl, send no credentials to a server without TLS.
        self._credentials = Credentials(
            source_of(replace(target, cluster=self._cluster)) if self._secure else Credential
        )
        self._impersonation = impersonation(target.user)
        self._transport = cache(self._new_transport)
        self._transport(self._credentials.current().certificate)

    def send(
        self, method: str, path: str, query: dict[str, Any], body: Any, content_type: str, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        """Send one request, and return the response with its body unread."""
        known = self._credentials.latest
        credential = self._credentials.current()
        if credential is not known and method != "GET":
            self.after_login()
        headers, content = self._headers(credential), None
        if body is not None:
            headers, content = [*headers, ("Content-Type", content_type)], json.dumps(body).encode()
        transport = self._transport(credential.certificate)
        response = transport.send(method, self._url(path, query), headers, content, timeout)
        try:
            self._check(response.status, response.headers, credential)
        except BadInput:
            response.close()
            raise
        return response

    def stream(self, path: str, query: dict[str, Any], timeout: float) -> "WSClient":
        import websocket

        from support.cluster.client.stream import PROTOCOLS, Stream  # It imports the Kubernetes client, which is slow.

        credential = self._credentials.current()
        opened = websocket.WebSocket()
        try:
            opened.connect(  # type: ignore[no-untyped-call]
                "ws" + self._url(path, query).removeprefix("http"),
                socket=self._transport(credential.certificate).dial(timeout),
                header=[f"{name}: {value}" for name, value in self._headers(credential)],
                subprotocols=PROTOCOLS,
                timeout=timeout,
                redirect_limit=0,
            )
        except websocket.WebSocketBadStatusException as error:
            self._check(error.status_code, error.resp_headers or {}, credential)
            raise
        except websocket.WebSocketException:
            if answer := opened.handshake_response:
                self._check(answer.status, answer.headers, credential)
            raise
        return Stream(opened)

    def _check(self, status: int, headers: Mapping[str, str], credential: Credential) -> None:
        """Raise BadInput for a redirect or a web page, and discard a credential that got a 401.

        A login portal's 200 or 404 says nothing about the cluster.
        """
        if status == 401:
            self._credentials.discard(credential)
        if 300 <= status < 400:
            place = headers.get("location", "").partition("?")[0]
            raise BadInput(f"{self.server} redirects to {place}, which no API server does. Is a login needed first?")
        if is_web_page(headers) and status not in RETRYABLE_STATUSES:
            raise BadInput(web_page_complaint(self.server, status))

    def _new_transport(self, certificate: bytes | None) -> Transport:
        cluster = self._cluster
        authorities = cluster.authorities() if self._secure else None
        try:
            tls = tls_context(authorities, certificate, verify=not cluster.insecure_skip_tls_verify)
        except (ssl.SSLError, ValueError) as error:
            raise BadInput(f"the certificates or the key of context {self.context} are unusable: {error}") from None
        return Transport(self.server, tls, cluster.tls_server_name, cluster.proxy_url)

    def _url(self, path: str, query: dict[str, Any]) -> str:
        given = {name: value for name, value in query.items() if value is not None}
        return f"{self.server}{path}?{urlencode(given, doseq=True)}"

    def _headers(self, credential: Credential) -> Headers:
        authorization = [("Authorization", credential.authorization)] if credential.authorization else []
        return [("User-Agent", "nodespec"), *authorization, *self._impersonation]


def is_web_page(headers: Mapping[str, str]) -> bool:
    return "html" in headers.get("content-type", "").lower()


def web_page_complaint(server: str, status: int) -> str:
    return f"{server} answers with a web page (HTTP {status}), not as a Kubernetes API server. Is a login needed first?"
