"""A reading as JSON text without its secrets, from which the checks find what they found on the node."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel

from support import redaction
from support.errors import BadInput
from support.kube.kinds import Object
from support.kubelet.settings import KubeletSettings
from support.node import crio, nri_plugin
from support.node.containers import HEALTH_PROBES, kubelet_uid
from support.node.files import NodeFiles
from support.node.kubelet_files import CONTENT
from support.node.kubelet_install import KubeletInstall
from support.node.reading import Reading, reading_of
from support.userfile import go_values


def _fields(names: str, **nested: Object) -> Object:
    return dict.fromkeys(names.split()) | nested


# The fields that are saved of API objects. Any other may hold a secret, as `env`, `args` and most annotations do.
_HANDLER = _fields("periodSeconds", exec={"": None})  # Whether it runs a command, and not which.
_CONTAINER = _fields("name resources restartPolicy") | dict.fromkeys(HEALTH_PROBES, _HANDLER)
_STATE = _fields("running", waiting=_fields("reason"), terminated=_fields("reason exitCode"))
_STATUS = _fields("name containerID allocatedResources resources", state=_STATE)
# An annotation is saved under its name alone, and with a container's name after a slash.
_ANNOTATIONS = (*crio.ANNOTATIONS, *nri_plugin.SHARING)
_CLAIM = _fields("name resourceClaimName")
_POD = {
    "metadata": _fields(
        "name namespace uid labels generation creationTimestamp deletionTimestamp",
        annotations=_fields("kubernetes.io/config.mirror io.kubernetes.cri.untrusted-workload")
        | dict.fromkeys(_ANNOTATIONS),
    ),
    "spec": _fields(
        "nodeName nodeSelector affinity resources overhead restartPolicy runtimeClassName", resourceClaims=_CLAIM
    )
    | dict.fromkeys(["containers", "initContainers", "ephemeralContainers"], _CONTAINER),
    "status": _fields(
        "phase reason qosClass observedGeneration resize resources",
        conditions=_fields("type status reason"),
        resourceClaimStatuses=_CLAIM,
    )
    | dict.fromkeys(["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"], _STATUS),
}
_NODE = {"metadata": _fields("name labels"), "status": _fields("capacity allocatable nodeInfo")}


class SavedReading(BaseModel):
    """A reading as it is stored. Captures hold these, so a new field needs a default."""

    format: Literal[1]
    node: Object
    pods: list[Object]
    own_pods: list[str]
    files: str
    kubelet: Object
    partitioned: bool
    install: tuple[str | None, dict[str, str], str] | None  # The unit, the flags and the working folder.
    kubelet_root: str
    before: "SavedReading | None"
    tallies: list[str]
    trace: str | None
    isolated: bool


def saved_form(reading: Reading) -> SavedReading:
    """Return the reading, with its sample and the reading before it."""
    return _saved(reading, {})


def save(reading: Reading) -> str:
    return saved_form(reading).model_dump_json()


def load(text: str) -> Reading:
    return reading_from(SavedReading.model_validate_json(text))


def without_kubelet_files(files: NodeFiles) -> str:
    """Return what the probes have printed, except the kubelet's configuration, which is not yet redacted."""
    return "\n".join(line for line in files.dump.splitlines() if not line.startswith(CONTENT))


def _saved(reading: Reading, secrets: dict[str, int]) -> SavedReading:
    lines = [without_kubelet_files(reading.files)]
    for path, text in reading.kubelet_files.contents.items():
        lines += (f"{CONTENT}{path}\t{line}" for line in _redacted_file(path, text, secrets).split("\n"))
    install = reading.install
    return SavedReading(
        format=1,
        node=_only(_NODE, reading.node_object),
        pods=_only(_POD, reading.pods),
        own_pods=sorted(reading.own_pods),
        files="\n".join(lines),
        kubelet=_numbered(redaction.kubelet_config(reading.settings.config), secrets),
        partitioned=reading.settings.partitioned,
        install=(install.unit, install.flags, str(install.folder)) if install else None,
        kubelet_root=reading.kubelet_root,
        before=_saved(reading.before, secrets) if reading.before else None,
        tallies=[each.dump for each in reading.tallies],
        trace=reading.trace.dump if reading.trace else None,
        isolated=reading.isolated,
    )


def reading_from(saved: SavedReading, files_of: Callable[[str], NodeFiles] = NodeFiles) -> Reading:
    version = KubeletSettings.of(saved.node, saved.kubelet).version
    reading = reading_of(
        saved.node,
        saved.pods,
        files_of(saved.files),
        KubeletSettings(saved.kubelet, version, saved.partitioned),
        saved.install and KubeletInstall(saved.install[0], saved.install[1], PurePosixPath(saved.install[2])),
        saved.kubelet_root,
        lambda pod: kubelet_uid(pod) in saved.own_pods,
        reading_from(saved.before, files_of) if saved.before else None,
    )
    tallies, trace = tuple(map(NodeFiles, saved.tallies)), None if saved.trace is None else NodeFiles(saved.trace)
    return replace(reading, tallies=tallies, trace=trace, isolated=saved.isolated)


def _only(fields: Object | None, value: Any) -> Any:
    if fields and isinstance(value, list):
        return [_only(fields, each) for each in value]
    if fields and isinstance(value, dict):
        keys = {name: name if name in fields else name.partition("/")[0] for name in value}
        return {name: _only(fields[key], value[name]) for name, key in keys.items() if key in fields}
    return value


def _redacted_file(path: str, text: str, secrets: dict[str, int]) -> str:
    """Return a configuration file without its comments and secrets. Of a broken one, only the faulty line's number."""
    try:
        document = go_values(Path(path), text.encode(errors="replace"))
    except BadInput as error:
        line = str(error).removeprefix(f"{Path(path)}:").partition(":")[0]
        return "\n" * (int(line) - 1 if line.isdecimal() else 0) + "]"
    redacted = redaction.kubelet_config(document) if isinstance(document, dict) else {}
    return json.dumps(_numbered(redacted, secrets), default=str, ensure_ascii=False)


def _numbered(value: Any, secrets: dict[str, int], name: str = "") -> Any:
    """Give each distinct secret a number, so that a file still differs from the running kubelet where it did."""
    if isinstance(value, dict):
        return {str(key): _numbered(each, secrets, str(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_numbered(each, secrets, name) for each in value]
    if isinstance(value, redaction.Redacted) or (isinstance(value, str) and redaction.is_secret(name, value)):
        return f"(redacted {secrets.setdefault(value, len(secrets) + 1)})"
    return value
