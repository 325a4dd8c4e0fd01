"""The settings that a kubelet would have at its next start, from the files on its node."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from support import redaction
from support.errors import BadInput
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kubelet.schema import SWITCH, TEXT, WHOLE, Place, walk
from support.kubelet.settings import KubeletSettings
from support.kubelet.table import SETTINGS
from support.node.reading import Reading
from support.quantities import quantity, seconds
from support.userfile import go_values

Keys = tuple[str, ...]

# The flags whose name is not that of their key, by how the key's path starts.
_FLAGS = {
    "authentication.anonymous": "anonymous-auth",
    "authentication.webhook.cacheTTL": "authentication-token-webhook-cache-ttl",
    "authentication.webhook.enabled": "authentication-token-webhook",
    "authentication.x509": "client-ca-file",
    "authorization.mode": "authorization-mode",
    "authorization.webhook.cacheAuthorizedTTL": "authorization-webhook-cache-authorized-ttl",
    "authorization.webhook.cacheUnauthorizedTTL": "authorization-webhook-cache-unauthorized-ttl",
    "contentType": "kube-api-content-type",
    "enableContentionProfiling": "contention-profiling",
    "eventRecordQPS": "event-qps",
    "imageGCHighThresholdPercent": "image-gc-high-threshold",
    "imageGCLowThresholdPercent": "image-gc-low-threshold",
    "imageMinimumGCAge": "minimum-image-ttl-duration",
    "logging.flushFrequency": "log-flush-frequency",
    "logging.format": "logging-format",
    "logging.verbosity": "v",
    "logging.vmodule": "vmodule",
    "podPidsLimit": "pod-max-pids",
    "registryPullQPS": "registry-qps",
    "reservedSystemCPUs": "reserved-cpus",
    "serverTLSBootstrap": "rotate-server-certificates",
    "staticPodPath": "pod-manifest-path",
    "staticPodURL": "manifest-url",
}
# /configz does not show these as they are written. The runtime may choose the cgroup driver.
_NOT_SHOWN = ("apiVersion", "kind", "staticPodURLHeader", "cgroupDriver", "registerWithTaints")
# Where a key has gone from these, the running kubelet's value cannot be a default.
_EMPTY_BY_DEFAULT = (
    "cpuManagerPolicyOptions",
    "topologyManagerPolicyOptions",
    "kubeReserved",
    "systemReserved",
    "featureGates",
)
_QUANTITIES = ("limits", "infoBufferSize", "timeAdded")  # Text that need not be written as text.


@dataclass
class NextStart:
    """How the kubelet's next start would differ from its last."""

    settings: KubeletSettings
    fatal: list[tuple[str, str]] = field(default_factory=list)  # A file, and why the kubelet would refuse it.
    unknown: list[tuple[str, Keys, str]] = field(default_factory=list)  # A file, a key, and a hint.
    changes: list[tuple[Keys, Any, Any]] = field(default_factory=list)  # A key, on disk and running. None is unset.


def next_start(node: Reading) -> NextStart:
    start = NextStart(node.settings)
    if not node.install:
        return start
    contents, main = node.kubelet_files.contents, node.install.path("config")
    paths = sorted(contents, key=lambda path: (path != main, PurePosixPath(path).parts))  # Lowest priority first.
    merged: Object = {}
    for path in paths:
        merged = merge_patch(merged, _read(path, contents[path], node.settings.config, start))
    if start.fatal or not paths or (main and main not in contents):
        return start
    running = node.settings.config
    for keys, on_disk, now in _differences(merged, running):
        unknown = any(keys[: len(each)] == each for _, each, _ in start.unknown)
        if not (unknown or _is_overridden(keys, node.install.flags, running)):
            start.changes.append((keys, on_disk, now))
            patch: Any = on_disk
            for key in reversed(keys):
                patch = {key: patch}
            start.settings = start.settings.changed(patch)
    return start


def _read(path: str, text: str, running: Object, start: NextStart) -> Object:
    try:
        document = go_values(Path(path), text.encode(errors="replace"))
    except BadInput as error:
        line = str(error).removeprefix(f"{Path(path)}:").partition(":")[0]
        start.fatal.append((path, f"is not valid YAML at line {line}"))
        return {}
    if not isinstance(document, dict) or document.get("kind") != "KubeletConfiguration" or "apiVersion" not in document:
        start.fatal.append((path, "lacks its apiVersion or `kind: KubeletConfiguration`"))
        return {}
    _check_shape(path, document, running, start)
    redacted: Object = redaction.kubelet_config(document)
    return redacted


def _check_shape(path: str, document: Object, running: Object, start: NextStart) -> None:
    """Note each key that neither the table of fields nor the running kubelet knows, and each value of a wrong type."""
    types = {id(TEXT): (str, "text in quotes"), id(SWITCH): (bool, SWITCH.expected), id(WHOLE): (int, WHOLE.expected)}

    def check_type(place: Place, value: Any, shape: object) -> None:
        wanted, words = types.get(id(shape), (object, ""))
        if isinstance(shape, dict | list):
            wanted, words = (dict, "a map") if isinstance(shape, dict) else (list, "a list")
        if not (isinstance(value, wanted) or set(place) & set(_QUANTITIES)):
            start.fatal.append((path, f"has a {'.'.join(_names(place))} that is not {words}"))

    def note_unknown(place: Place, hint: str) -> None:
        if not _has(running, place):
            start.unknown.append((path, _names(place), hint))

    walk(document, check_type, note_unknown)


def _names(place: Place) -> Keys:
    return tuple(key for key in place if isinstance(key, str))


def _has(config: Any, place: Place) -> bool:
    return not place or (isinstance(config, dict) and place[0] in config and _has(config[place[0]], place[1:]))


def _differences(on_disk: Object, running: Object) -> Iterator[tuple[Keys, Any, Any]]:
    yield from _changed({key: value for key, value in on_disk.items() if key not in _NOT_SHOWN}, running, ())
    for key in _EMPTY_BY_DEFAULT:
        gone = (running.get(key) or {}).keys() - (on_disk.get(key) or {}).keys()
        yield from (((key, name), None, running[key][name]) for name in sorted(gone))
    defaults = {row.key: row.default for row in SETTINGS if row.default is not None} | {"reservedMemory": []}
    for key, default in defaults.items():
        if _is_unset(on_disk.get(key)) and not _same(default, running.get(key, default)):
            yield (key,), None, running[key]


def _changed(on_disk: Object, running: Any, keys: Keys) -> Iterator[tuple[Keys, Any, Any]]:
    for name, value in on_disk.items():
        now = running.get(name) if isinstance(running, dict) else None
        if isinstance(value, dict):
            yield from _changed(value, now, (*keys, str(name)))
        elif not (_is_unset(value) or _same(value, now)):
            yield (*keys, str(name)), value, now


def _is_unset(value: Any) -> bool:
    """Return whether the kubelet would take its default. kubeadm writes many such zeros."""
    return value is not False and value in (None, 0, "", "0s", [])


def _same(written: Any, shown: Any) -> bool:
    if isinstance(written, dict) and isinstance(shown, dict):
        return all(_is_unset(written.get(key)) == _is_unset(shown.get(key)) for key in {*written, *shown}) and not any(
            _changed(written, shown, ())
        )
    if isinstance(written, list) and isinstance(shown, list):
        return len(written) == len(shown) and all(map(_same, written, shown))
    if written == shown or (written is False and shown is None):
        return True
    if isinstance(written, str) and isinstance(shown, str) and shown.startswith("/") and not written.startswith("/"):
        return PurePosixPath(shown).name == PurePosixPath(written).name  # The kubelet has made the path absolute.
    for parse in (quantity, _seconds):
        with suppress(ValueError, TypeError, ArithmeticError):
            if parse(written) == parse(shown):
                return True
    return False


def _seconds(duration: Any) -> float:
    return duration / 1e9 if isinstance(duration, int) else seconds(str(duration))


def _is_overridden(keys: Keys, flags: dict[str, str], running: Object) -> bool:
    if keys[0] == "featureGates":
        return keys[-1] in (pair.partition("=")[0].strip() for pair in flags.get("feature-gates", "").split(","))
    if keys in (("kubeReserved", "cpu"), ("systemReserved", "cpu")) and running.get("reservedSystemCPUs"):
        return True  # The kubelet replaces both.
    if any(flag in flags for start, flag in _FLAGS.items() if ".".join(keys).startswith(start)):
        return True
    return keys[0].lower() in (flag.replace("-", "") for flag in flags)
