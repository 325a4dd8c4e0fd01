"""Reads and merges kubeconfig files as kubectl does. No message quotes a value, which might be a secret."""

import base64
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from support.errors import BadInput
from support.userfile import go_values, suggestion

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def _beside_kubeconfig(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path


def _one_line(text: str) -> str:
    if not text.strip().isprintable():
        raise ValueError("it has a line break or a control character")
    return text.strip()


File = Annotated[Path, AfterValidator(_beside_kubeconfig)]
Data = Annotated[bytes, BeforeValidator(lambda text: base64.b64decode(str(text)))]
HeaderValue = Annotated[str, AfterValidator(_one_line)]


class Entry(BaseModel):
    """A section of a kubeconfig. Unknown keys are ignored, and an empty value counts as absent."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), coerce_numbers_to_str=True, frozen=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("expected lines of the form `name: value`")
        return {key: value for key, value in given.items() if value not in (None, "")}


class Extension(Entry):
    """An item of a cluster's `extensions`."""

    name: str
    extension: Any = None


class ClusterEntry(Entry):
    """A kubeconfig's `cluster`: the server's address and how to connect to it."""

    server: str = ""
    tls_server_name: str | None = None
    insecure_skip_tls_verify: bool = False
    certificate_authority: File | None = None
    certificate_authority_data: Data | None = None
    proxy_url: str | None = None
    extensions: list[Extension] = []

    def authorities(self) -> bytes | None:
        return content_of(self.certificate_authority_data, self.certificate_authority)


class Variable(Entry):
    """An environment variable for an exec plugin."""

    name: str
    value: str = ""


class ExecEntry(Entry):
    """A user's `exec`: the plugin that provides the credentials."""

    model_config = ConfigDict(alias_generator=to_camel)

    api_version: str
    command: str
    args: list[str] = []
    env: list[Variable] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["Never", "IfAvailable", "Always"] = "IfAvailable"


class AuthProviderEntry(Entry):
    """A user's `auth-provider`."""

    name: str
    config: dict[str, Any] = {}


class UserEntry(Entry):
    """A kubeconfig's `user`: the credentials, and whom to impersonate."""

    client_certificate: File | None = None
    client_certificate_data: Data | None = None
    client_key: File | None = None
    client_key_data: Data | None = None
    token: HeaderValue = ""
    token_file: File | None = Field(None, alias="tokenFile")
    username: str = ""
    password: str = ""
    exec: ExecEntry | None = None
    auth_provider: AuthProviderEntry | None = None
    as_user: HeaderValue = Field("", alias="as")
    as_uid: HeaderValue = ""
    as_groups: list[HeaderValue] = []
    as_user_extra: dict[str, list[HeaderValue]] = {}

    @model_validator(mode="after")
    def _names_one_identity(self) -> Self:
        if (self.as_uid or self.as_groups or self.as_user_extra) and not self.as_user:
            raise ValueError("`as-uid`, `as-groups` and `as-user-extra` need `as`")
        if (self.token or self.token_file) and (self.username or self.password):
            raise ValueError("it has both a token and a username")
        if self.exec and self.auth_provider:
            raise ValueError("it has both `exec` and `auth-provider`")
        if (self.client_certificate or self.client_certificate_data) and not (self.client_key or self.client_key_data):
            raise ValueError("it has a client certificate and no key")
        return self


class ContextEntry(Entry):
    """A kubeconfig's `context`: the names of a cluster and a user."""

    cluster: str = ""
    user: str = ""


class Named(Entry):
    """An item of `clusters`, `users` or `contexts`. Its body is validated only if the run uses it."""

    name: str = ""
    cluster: Any = None
    user: Any = None
    context: Any = None


class Kubeconfig(Entry):
    """The content of one kubeconfig file."""

    current_context: str = ""
    clusters: list[Named] = []
    users: list[Named] = []
    contexts: list[Named] = []


Model = TypeVar("Model", bound=Entry)


@dataclass(frozen=True)
class Definition:
    """A cluster, a user or a context, with the file that defines it."""

    file: Path
    noun: str
    name: str
    body: Any

    def parse(self, model: type[Model]) -> Model:
        return _parse(model, self.body or {}, self.file, f"{self.noun} {self.name}: ")


@dataclass(frozen=True)
class Target:
    """The cluster and the user of one context."""

    context: str
    cluster: ClusterEntry
    user: UserEntry
    user_definition: Definition | None = None


def content_of(data: bytes | None, file: Path | None) -> bytes | None:
    """Return a value that a kubeconfig gives either inline or as a file."""
    try:
        return data or (file.read_bytes() if file else None)
    except OSError as error:
        raise BadInput(f"cannot read {file}, which the credentials need: {error.strerror}") from None


def find_target(context: str | None) -> Target:
    """Return the cluster and user of the given or current context. Without a kubeconfig, use the pod's own."""
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Unlike Path.expanduser, this leaves the name of an unknown user as it is.
    paths = [Path(os.path.expanduser(name)).absolute() for name in listed.split(os.pathsep) if name]  # noqa: PTH111
    files = {path: config for path in paths if (config := _read(path))}
    if any(config.current_context or config.contexts or config.clusters for config in files.values()):
        return _choose(files, listed, context)
    absence = f"the kubeconfig {listed} is empty" if files else f"there is no kubeconfig at {listed}"
    target = _without_kubeconfig()
    if not target:
        raise BadInput(f"{absence}. Set KUBECONFIG to that of your cluster, or use the lab: `nodespec run --lab`")
    if context and context != target.context:
        raise BadInput(f"{absence}, and so no context {context}")
    return target


def read_user(definition: Definition) -> UserEntry:
    """Read the user again from the kubeconfig file that defines it."""
    config = _read(definition.file) or Kubeconfig.model_validate({})
    return _definitions({definition.file: config}, "user").get(definition.name, definition).parse(UserEntry)


def _choose(files: dict[Path, Kubeconfig], listed: str, context: str | None) -> Target:
    def find(noun: str, name: str) -> Definition:
        known = _definitions(files, noun)
        if name not in known:
            raise BadInput(f"the kubeconfig {listed} has no {noun} {name}{suggestion(name, known)}")
        return known[name]

    wanted = context or next((config.current_context for config in files.values() if config.current_context), None)
    if not wanted:
        raise BadInput(f"the kubeconfig {listed} has no current context: name one with -D context=NAME")
    chosen = find("context", wanted).parse(ContextEntry)
    if not chosen.cluster:
        raise BadInput(f"context {wanted} of the kubeconfig {listed} names no cluster")
    cluster = find("cluster", chosen.cluster).parse(ClusterEntry)
    # A server without TLS gets no credentials, so its user need not exist.
    if chosen.user in _definitions(files, "user") or (chosen.user and cluster.server.startswith("https:")):
        user = find("user", chosen.user)
        return Target(wanted, cluster, user.parse(UserEntry), user)
    return Target(wanted, cluster, UserEntry.model_validate({}))


def _definitions(files: dict[Path, Kubeconfig], noun: str) -> dict[str, Definition]:
    """Return all clusters, users or contexts by name. The first file to define a name supplies its whole entry."""
    found: dict[str, Definition] = {}
    for path, config in files.items():
        for item in getattr(config, f"{noun}s"):
            if item.name in found and found[item.name].file == path:
                raise BadInput(f"the kubeconfig {path} has {noun} {item.name} twice")
            found.setdefault(item.name, Definition(path, noun, item.name, getattr(item, noun)))
    return found


def _without_kubeconfig() -> Target | None:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if host:
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        cluster = {"server": server, "certificate-authority": SERVICE_ACCOUNT_FOLDER / "ca.crt"}
        user = {"tokenFile": SERVICE_ACCOUNT_FOLDER / "token"}
        return Target("in-cluster", ClusterEntry.model_validate(cluster), UserEntry.model_validate(user))
    if os.environ.get("MASTER"):
        return Target("MASTER", ClusterEntry.model_validate({}), UserEntry.model_validate({}))
    return None


def _read(path: Path) -> Kubeconfig | None:
    try:
        values = go_values(path, path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BadInput(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"cannot use the kubeconfig {error}") from None
    return _parse(Kubeconfig, values or {}, path)


def _parse(model: type[Model], values: Any, file: Path, part: str = "") -> Model:
    try:
        return model.model_validate(values, context=file.parent)
    except ValidationError as error:
        raise BadInput(f"cannot use the kubeconfig {file}: {part}{complaint(error)}") from None


def complaint(error: ValidationError) -> str:
    """Return the first key that was refused and the reason, without its value."""
    detail = error.errors()[0]
    reason = detail["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, [".".join(map(str, detail["loc"])), reason[0].lower() + reason[1:]]))
