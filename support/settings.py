"""The settings of a run: defaults, then NODESPEC_SETTINGS, then `-D settings=FILE`, then `-D name=value`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from support.errors import BadInput
from support.userfile import Section, Text, UserFile, first_complaint

NAME = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"
EMPTY = "is empty: give it a value, or leave it out"  # Typically the result of an unset variable.
LABEL_WORD = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
GATE_TAINT = "readiness.k8s.io/nodespec:NoSchedule"


@dataclass(frozen=True)
class _Pattern(AfterValidator):
    """A validator that shows its pattern in the model's JSON schema."""

    pattern: str

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"pattern": f"^({self.pattern})$"}


def like(pattern: str, expected: str) -> AfterValidator:
    """Return a validator that requires text to match `pattern`. `expected` describes the pattern in the error."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return _Pattern(check, pattern)


def _filled(value: Any) -> Any:
    if isinstance(value, str) and not value.strip():
        raise ValueError(EMPTY)
    return value


def _at_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}") from None


def _not_kubernetes(text: str) -> str:
    if re.search(r"(^|\.)(kubernetes|k8s)\.io/", text):
        raise ValueError("kubernetes.io and k8s.io belong to Kubernetes: use a domain of your own")
    return text


def comma_separated(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not all("=" in item for item in comma_separated(value)):
        raise ValueError("expected key=value, separated by commas")
    return dict(item.split("=", 1) for item in comma_separated(value))


def _taint(value: Any) -> Any:
    """Parse a toleration that is written as kubectl writes a taint: key[=value][:effect]."""
    if not isinstance(value, str):
        return value
    pair, _, effect = value.partition(":")
    key, equals, wanted = pair.partition("=")
    return {"key": key, "operator": "Equal" if equals else "Exists", "value": wanted, "effect": effect}


class Toleration(Section):
    """A toleration for the run's pods, validated as the API server would."""

    model_config = ConfigDict(alias_generator=to_camel)

    key: str = ""
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str = ""
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] = ""
    toleration_seconds: int | None = None

    @model_validator(mode="after")
    def _as_the_api_server_demands(self) -> Self:
        if self.operator == "Equal" and not self.key:
            raise ValueError("expected a key, or operator Exists")
        if self.operator == "Exists" and self.value:
            raise ValueError("operator Exists takes no value")
        if self.toleration_seconds is not None and self.effect != "NoExecute":
            raise ValueError("tolerationSeconds needs the effect NoExecute")
        return self

    def tolerates(self, taint: Mapping[str, str]) -> bool:
        return (
            self.key in ("", taint["key"])
            and self.effect in ("", taint["effect"])
            and (self.operator == "Exists" or self.value == taint.get("value", ""))
        )


Name = Annotated[str, like(NAME, "a Kubernetes name: lower-case letters, digits, - and .")]
Selector = Annotated[str, like(r".*\w.*", "a label selector, such as pool=test")]
NO_IMAGE = "none"
Image = Annotated[str, like(r"\w[\w.:/@\[\]-]*", "the name of an image")]
Registry = Annotated[str, like(r"[\w.\[\]:-]+(/[\w.-]+)*/?", "host[:port][/path], with no https://")]
LabelKey = Annotated[str, like(f"({NAME}/)?{LABEL_WORD}", "a label's key, such as example.com/team")]
DeviceName = Annotated[str, like(f"({NAME}/)?{LABEL_WORD}", "an extended resource or a device class")]
LabelValue = Annotated[Text, like(f"({LABEL_WORD})?", "a label's value: up to 63 letters, digits, -, _ and .")]
ConditionType = Annotated[
    str,
    like(
        rf"{NAME}\.{NAME}/{LABEL_WORD}",
        "a type under your own domain, such as example.com/Accepted. Types with none, such as Ready, belong to others",
    ),
    AfterValidator(_not_kubernetes),
]
Url = Annotated[str, like(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", "http(s)://host[:port][/path], with no login")]
Labels = Annotated[dict[LabelKey, LabelValue], BeforeValidator(_pairs)]
UserPath = Annotated[Path, BeforeValidator(_filled), AfterValidator(_at_home)]
Tolerations = Annotated[list[Annotated[Toleration, BeforeValidator(_taint)]], BeforeValidator(comma_separated)]


class SubjectSettings(Section):
    """The base of a subject's own settings. The catalog joins them all into one model."""

    model_config = ConfigDict(str_strip_whitespace=True)

    @classmethod
    def of(cls, settings: "CoreSettings") -> Self:
        """Return the run's settings, typed as this subject's."""
        assert isinstance(settings, cls)
        return settings


class CoreSettings(SubjectSettings):
    """The settings that do not belong to any one subject."""

    context: Annotated[str, BeforeValidator(_filled)] | None = None
    bundle: UserPath | None = None
    nodes: Selector | None = None
    node_names: Annotated[list[Name], Field(min_length=1), BeforeValidator(comma_separated)] | None = None
    disposable: Selector = "nodespec.test/disposable=true"
    image: Image = "docker.io/library/busybox:1.37.0"
    registry: Registry | None = None
    pull_secret: Annotated[str, like(f"{NAME}/{NAME}", "namespace/name")] | None = None
    namespace: Name | None = None
    pod_labels: Labels = Field(default_factory=dict)
    gate: ConditionType | None = None
    gate_dry_run: bool = False
    tolerations: Tolerations = Field(default_factory=list, validate_default=True)
    host_network: bool = False
    timeout_scale: float = Field(default=1, gt=0, le=1000)
    may_reboot: bool = False
    device: Annotated[list[DeviceName], BeforeValidator(comma_separated)] = Field(default_factory=list)
    as_is: bool = False
    waivers: UserPath | None = None
    strict: bool = False
    keep_failed: bool = False
    reports: UserPath = Path("reports")
    keep_reports: int | None = Field(default=None, ge=1)
    metrics_file: UserPath | None = None
    pushgateway: Url | None = None
    metrics_job: Name = "nodespec"
    owner: Name | None = None
    runner_image: Image | None = None
    runner_account: Annotated[str, like(f"{NAME}/{NAME}", "namespace/name")] | None = None
    runner_node_selector: Labels = Field(default_factory=dict)
    runner_tolerations: Tolerations = Field(default_factory=list)

    @field_validator("tolerations")
    @classmethod
    def _with_the_gates(cls, tolerations: list[Toleration], info: ValidationInfo) -> list[Toleration]:
        """A node that the gate keeps out can get in only if the run can test it."""
        own = Toleration.model_validate(_taint(GATE_TAINT))
        return [*tolerations, own] if info.data.get("gate") and own not in tolerations else tolerations

    def images(self) -> dict[str, str]:
        """Return the value of each setting whose name ends with `image` and that names one, by that name."""
        return {name: value for name, value in sorted(self) if name.endswith("image") and value not in (None, NO_IMAGE)}

    def mirrored(self) -> Self:
        """Return the settings with the default images moved to `registry`. Images that the user set are unchanged."""
        if not self.registry:
            return self
        moved = {
            name: f"{self.registry.rstrip('/')}/{image.partition('/')[2]}"
            for name, image in self.images().items()
            if name not in self.model_fields_set
        }
        return self.model_copy(update=moved)


def read_settings(model: type[CoreSettings], userdata: Mapping[str, str], environ: Mapping[str, str]) -> CoreSettings:
    """Return the settings from their files and from -D. Raises BadInput for any mistake in them."""
    given = dict(userdata)
    values: dict[str, Any] = {}
    files = {"NODESPEC_SETTINGS": environ.get("NODESPEC_SETTINGS"), "-D settings": given.pop("settings", None)}
    for source, name in files.items():
        if name is not None:
            values |= _read(model, _file(name, source))
    return check_settings(model, values | given, "settings").mirrored()


def check_settings(model: type[CoreSettings], values: Mapping[str, Any], source: str) -> CoreSettings:
    """Validate the values and return them as settings. Raises BadInput with a message that starts with `source`."""
    try:
        return model.model_validate(dict(values))
    except ValidationError as error:
        raise BadInput(f"{source}: {first_complaint(error, model)[1]}") from None


def _file(name: str, source: str) -> Path:
    if not name.strip():
        raise BadInput(f"{source} {EMPTY}")
    try:
        return _at_home(Path(name))
    except ValueError as error:
        raise BadInput(f"{source}: {error}") from None


def _read(model: type[CoreSettings], path: Path) -> dict[str, Any]:
    """Return a settings file's values, with relative paths resolved against the file's folder."""
    file = UserFile(path)
    parsed = file.parse(model)
    given = {name: value for name, value in file.values.items() if value is not None}
    return given | {name: path.parent / value for name, value in parsed if name in given and isinstance(value, Path)}
