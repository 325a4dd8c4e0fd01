"""The settings of a run: defaults, then NODESPEC_SETTINGS, then `-D settings=FILE`, then `-D name=value`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from support.errors import BadInput
from support.userfile import UserFile, first_complaint

DEFAULT_IMAGES = {
    "image": "docker.io/library/busybox:1.37.0",
    "nfd_image": "registry.k8s.io/nfd/node-feature-discovery:v0.20.1",
}
NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"


def _like(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)


def _items(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not all("=" in item for item in _items(value)):
        raise ValueError("expected key=value, separated by commas")
    return dict(item.split("=", 1) for item in _items(value))


def _taint(value: Any) -> Any:
    """A toleration written as kubectl writes a taint: key[=value][:effect]."""
    if not isinstance(value, str):
        return value
    pair, _, effect = value.partition(":")
    key, equals, wanted = pair.partition("=")
    return {"key": key, "operator": "Equal" if equals else "Exists", "value": wanted, "effect": effect}


class Toleration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel)

    key: str = ""
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str = ""
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] = ""
    toleration_seconds: int | None = None

    def tolerates(self, taint: Mapping[str, str]) -> bool:
        return (
            self.key in ("", taint["key"])
            and self.effect in ("", taint["effect"])
            and (self.operator == "Exists" or self.value == taint.get("value", ""))
        )


Name = Annotated[str, _like(NAME, "a Kubernetes name: lower-case letters, digits, - and .")]
Selector = Annotated[str, _like(r".*\w.*", "a label selector, such as pool=test")]
Image = Annotated[str, _like(r"\w[\w.:/@\[\]-]*", "the name of an image")]
Registry = Annotated[str, _like(r"[\w.\[\]:-]+(/[\w.-]+)*/?", "host[:port][/path], with no https://")]
BindingMode = Literal["Immediate", "WaitForFirstConsumer"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    context: str | None = None
    nodes: Selector | None = None
    disposable: Selector = "nodespec.test/disposable=true"
    image: Image = DEFAULT_IMAGES["image"]
    nfd_image: Image = DEFAULT_IMAGES["nfd_image"]
    registry: Registry | None = None
    pull_secret: Annotated[str, _like(f"{NAME}/{NAME}", "namespace/name")] | None = None
    namespace: Name | None = None
    pod_labels: Annotated[dict[str, str], BeforeValidator(_pairs)] = {}
    tolerations: Annotated[list[Annotated[Toleration, BeforeValidator(_taint)]], BeforeValidator(_items)] = []
    nfd_e2e_config: Path | None = None
    storage_class: Name | None = None
    topology_keys: Annotated[list[str], BeforeValidator(_items)] = []
    binding_modes: Annotated[list[BindingMode], BeforeValidator(_items)] = []
    claim_size: Annotated[str, _like(r"\d+(\.\d+)?([KMGTP]i|[kMGTP])?", "a size, such as 1Gi")] = "1Gi"
    topologies_per_volume: int = Field(default=1, ge=1)
    timeout_scale: float = Field(default=1, gt=0, le=1000)
    strict: bool = False
    keep_failed: bool = False
    reports: Path = Path("reports")

    def mirrored(self) -> Self:
        """With the default images moved to `registry`. An image that the user named stays as named."""
        if not self.registry:
            return self
        moved = {
            name: f"{self.registry.rstrip('/')}/{image.partition('/')[2]}"
            for name, image in DEFAULT_IMAGES.items()
            if name not in self.model_fields_set
        }
        return self.model_copy(update=moved)


def load_settings(userdata: Mapping[str, str], environ: Mapping[str, str] = os.environ) -> Settings:
    given = dict(userdata)
    values: dict[str, Any] = {}
    for name in filter(None, (environ.get("NODESPEC_SETTINGS"), given.pop("settings", None))):
        values |= _read(Path(name).expanduser())
    try:
        return Settings.model_validate(values | given).mirrored()
    except ValidationError as error:
        raise BadInput(f"settings: {first_complaint(error, Settings)[1]}") from None


def _read(path: Path) -> dict[str, Any]:
    """A settings file's values. Paths in it are relative to the file."""
    file = UserFile(path)
    parsed = file.parse(Settings)
    return file.values | {
        name: path.parent / value.expanduser()
        for name, value in parsed
        if name in file.values and isinstance(value, Path)
    }
