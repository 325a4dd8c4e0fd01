"""The credentials of a kubeconfig's user, and the headers for impersonation."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import urllib3

from support.cluster.client.exec_plugin import run_plugin
from support.cluster.client.kubeconfig import Target, UserEntry, content_of
from support.cluster.client.oidc import OidcTokens
from support.errors import BadInput

TOKEN_FILE_PERIOD = timedelta(minutes=1)


@dataclass(frozen=True, repr=False)
class Credential:
    """An Authorization header, a client certificate or both, and when they expire."""

    authorization: str | None = None  # The value of the Authorization header.
    certificate: bytes | None = None  # With its key, as PEM.
    expiry: datetime | None = None


class Credentials:
    """A cache that keeps a credential until it expires or the server refuses it."""

    def __init__(self, obtain: Callable[[], Credential]) -> None:
        self._obtain = obtain
        self._lock = threading.Lock()
        self.latest: Credential | None = None

    def current(self) -> Credential:
        """Return a credential that has not expired. This may wait for the user to log in."""
        with self._lock:
            if not self.latest or (self.latest.expiry and self.latest.expiry <= datetime.now(UTC)):
                self.latest = self._obtain()
            return self.latest

    def discard(self, refused: Credential) -> None:
        with self._lock:
            if self.latest is refused:
                self.latest = None


def source_of(target: Target) -> Callable[[], Credential]:
    """Return a function that gets the user's credential. If there are several methods, choose as kubectl does."""
    user = target.user
    certificate = content_of(user.client_certificate_data, user.client_certificate)
    if certificate:
        certificate += b"\n" + (content_of(user.client_key_data, user.client_key) or b"")
    if user.token or user.token_file:
        return lambda: Credential(f"Bearer {_token(user)}", certificate, datetime.now(UTC) + TOKEN_FILE_PERIOD)
    if user.username:
        basic = urllib3.make_headers(basic_auth=f"{user.username}:{user.password}".encode().decode("latin-1"))
        return lambda: Credential(basic["authorization"], certificate)
    if user.auth_provider and target.user_definition:
        if user.auth_provider.name != "oidc":
            raise BadInput(
                f"context {target.context} uses the auth-provider {user.auth_provider.name}, "
                "which kubectl has dropped too: use your provider's exec plugin"
            )
        tokens = OidcTokens(target.user_definition)

        def from_oidc() -> Credential:
            token, expiry = tokens.current()
            return Credential(f"Bearer {token}", certificate, expiry)

        return from_oidc
    if user.exec and not certificate:
        return lambda: _from_plugin(target)
    return lambda: Credential(None, certificate)


def impersonation(user: UserEntry) -> list[tuple[str, str]]:
    """Return the Impersonate-* headers for the user's `as` and `as-*` keys. A header name may repeat."""
    headers = [("Impersonate-User", user.as_user), ("Impersonate-Uid", user.as_uid)]
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, value) for name, value in headers if value]


def _token(user: UserEntry) -> str:
    """Return the token in `tokenFile`, which may be rotated, or `token` if that file is missing."""
    if not user.token_file or (user.token and not user.token_file.exists()):
        return user.token
    token = (content_of(None, user.token_file) or b"").decode(errors="replace").strip()
    if not token or not token.isprintable():
        raise BadInput(f"{user.token_file} does not hold a token")
    return token


def _from_plugin(target: Target) -> Credential:
    status = run_plugin(target)
    pair = f"{status.client_certificate_data}\n{status.client_key_data}".encode() if status.client_key_data else None
    return Credential(f"Bearer {status.token}" if status.token else None, pair, status.expiration_timestamp)
