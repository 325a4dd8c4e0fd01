"""The `oidc` auth-provider: refreshes an ID token, and saves the new tokens in the kubeconfig."""

import base64
import fcntl
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus, urlencode

import urllib3
import yaml

from support import progress
from support.cluster.client.kubeconfig import Definition, content_of, read_user
from support.cluster.client.transport import TRANSPORT_ERRORS, Transport, root_cause, tls_context
from support.errors import BadInput
from support.userfile import documents_in

MARGIN = timedelta(seconds=10)
TIMEOUT = 30


class OidcTokens:
    """The OIDC tokens of one kubeconfig user."""

    def __init__(self, user: Definition) -> None:
        self._user = user
        self._stored: dict[str, Any] = {}  # What the file held when it was last read.
        self._config: dict[str, Any] = {}

    def current(self) -> tuple[str, datetime | None]:
        """Return an ID token and when to renew it.

        A refresh token may work only once. So processes take a lock, and each first checks whether another has already
        saved new tokens.
        """
        with _holding(self._user.file.resolve().parent):
            provider = read_user(self._user).auth_provider
            if provider and provider.config != self._stored:
                self._stored = self._config = provider.config
            expiry = _expiry(self._config.get("id-token"))
            if not expiry or expiry <= datetime.now(UTC):
                tokens = self._refresh()
                self._config = self._config | tokens
                try:
                    _save(self._user, tokens)
                except OSError as error:
                    progress.say(f"The new OIDC token cannot be saved in {self._user.file}: {error.strerror}")
        return self._config["id-token"], _expiry(self._config["id-token"])

    def _refresh(self) -> dict[str, str]:
        config = self._config
        subject = f"the OIDC token of user {self._user.name}"
        for key in ("idp-issuer-url", "client-id", "refresh-token"):
            if not config.get(key):
                raise BadInput(f"cannot refresh {subject}: the kubeconfig has no {key}")
        try:
            answer = self._exchange(str(config["idp-issuer-url"]).rstrip("/"))
        except (*TRANSPORT_ERRORS, ValueError) as error:
            raise BadInput(f"cannot refresh {subject} at {config['idp-issuer-url']}: {root_cause(error)}") from None
        if not _expiry(answer.get("id_token")):
            reason = answer.get("error_description") or answer.get("error") or "the answer has no ID token"
            raise BadInput(f"cannot refresh {subject} at {config['idp-issuer-url']}: {reason}")
        return {"id-token": answer["id_token"], "refresh-token": answer.get("refresh_token") or config["refresh-token"]}

    def _exchange(self, issuer: str) -> dict[str, Any]:
        """Send the refresh token to the issuer's token endpoint, and return the response.

        Providers want the client's secret either in a header or in the form, so try them in that order.
        """
        endpoint = self._ask(f"{issuer}/.well-known/openid-configuration").get("token_endpoint")
        if not isinstance(endpoint, str):
            raise ValueError("it names no token endpoint")
        grant = {"grant_type": "refresh_token", "refresh_token": self._config["refresh-token"]}
        client = {"client_id": str(self._config["client-id"]), "client_secret": self._config.get("client-secret") or ""}
        basic = urllib3.make_headers(basic_auth=":".join(quote_plus(str(value)) for value in client.values()))
        answer = self._ask(endpoint, grant, basic)
        if "id_token" in answer or "access_token" in answer:
            return answer
        return self._ask(endpoint, grant | {key: value for key, value in client.items() if value})

    def _ask(self, url: str, form: dict[str, str] | None = None, extra: dict[str, str] | None = None) -> dict[str, Any]:
        data, file = (self._config.get(f"idp-certificate-authority{suffix}") for suffix in ("-data", ""))
        authorities = content_of(base64.b64decode(data or ""), Path(file) if file else None)
        headers = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"} | (extra or {})
        method, body = ("POST", urlencode(form).encode()) if form else ("GET", None)
        response = Transport(url, tls_context(authorities)).send(method, url, list(headers.items()), body, TIMEOUT)
        with suppress(ValueError):
            if isinstance(answer := json.loads(response.read()), dict):
                return answer
        return {"error": f"HTTP {response.status}"}


def _expiry(token: Any) -> datetime | None:
    """Return when to stop using an ID token, or None if it is not one."""
    try:
        _, claims, _ = token.split(".")
        return datetime.fromtimestamp(json.loads(base64.urlsafe_b64decode(f"{claims}=="))["exp"], UTC) - MARGIN
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Lock a folder, if the file system allows it. A lock on the kubeconfig would end when the file is replaced."""
    with ExitStack() as stack:
        with suppress(OSError):  # NFS locks only what is open for writing.
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _save(user: Definition, tokens: dict[str, str]) -> None:
    """Write the tokens into the kubeconfig atomically. Edit YAML nodes, so that other values stay as typed."""
    file = user.file.resolve()
    documents = list(documents_in(file, file.read_bytes()))
    for item in _child(documents[0], "users").value:
        if _child(item, "name").value == user.name:
            config = _child(_child(_child(item, "user"), "auth-provider"), "config")
            config.value = [pair for pair in config.value if pair[0].value not in tokens]
            config.value += [(_text(key), _text(value)) for key, value in tokens.items()]
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_text(yaml.serialize_all(documents, width=sys.maxsize, allow_unicode=True), encoding="utf-8")
        shutil.copymode(file, draft)
        os.chown(draft, file.stat().st_uid, -1)
        draft.replace(file)


def _child(mapping: Any, key: str) -> yaml.Node:
    yaml.constructor.SafeConstructor().flatten_mapping(mapping)  # Expands `<<` merge keys.
    child: yaml.Node = {name.value: value for name, value in mapping.value}.get(key, _text(""))
    return child


def _text(value: str) -> yaml.Node:
    return yaml.ScalarNode("tag:yaml.org,2002:str", value, style='"')
