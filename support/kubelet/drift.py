"""How the settings in a kubelet's files differ from those that it runs with."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from support.kube.kinds import Object
from support.kubelet.defaults import ZERO_COUNTS, defaults
from support.kubelet.effects import Keys
from support.kubelet.table import SETTINGS
from support.quantities import quantity, seconds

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
# /configz does not show these as they are written.
_NOT_SHOWN = ("apiVersion", "kind", "staticPodURLHeader")
# Nor always these: the runtime may choose the cgroup driver. They are compared only if they may have been edited.
_UNRELIABLE = ("cgroupDriver", "registerWithTaints")
# Where a key has gone from these, the running kubelet's value cannot be a default.
_EMPTY_BY_DEFAULT = (
    "cpuManagerPolicyOptions",
    "topologyManagerPolicyOptions",
    "kubeReserved",
    "systemReserved",
    "featureGates",
)
_THRESHOLDS = ("evictionHard", "evictionSoft", "evictionSoftGracePeriod")
_ALWAYS_MISSED = {*(row.key for row in SETTINGS if row.default is not None), "reservedMemory"}


class Change(NamedTuple):
    """A setting that the next start changes. None is unset."""

    keys: Keys
    written: Any
    running: Any

    @property
    def name(self) -> str:
        return ".".join(self.keys)


def differences(files: Object, running: Object, minor: int, edited: Collection[str]) -> Iterator[Change]:
    """Yield each difference, whatever the flags say. `edited` has the keys that may have been removed from a file."""
    compared = {key: it for key, it in files.items() if key not in _NOT_SHOWN and key not in _UNRELIABLE}
    yield from _changed(compared | {key: files[key] for key in _UNRELIABLE if key in files and key in edited}, running)
    for key in (*_EMPTY_BY_DEFAULT, *(each for each in _THRESHOLDS if each in edited)):
        gone = (running.get(key) or {}).keys() - (files.get(key) or {}).keys()
        yield from (Change((key, name), None, running[key][name]) for name in sorted(gone))
    for path, default in defaults(minor).items():
        keys = tuple(path.split("."))
        if (keys[0] in edited or path in _ALWAYS_MISSED) and is_unset(keys[-1], value_at(files, keys)):
            now = value_at(running, keys)
            if not (is_unset(keys[-1], now) or _same(default, now) or (default is None and now is False)):
                yield Change(keys, None, now)


def value_at(config: Any, keys: Keys) -> Any:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config


def patch_of(keys: Keys, value: Any) -> Object:
    return {keys[0]: patch_of(keys[1:], value) if keys[1:] else value}


def leaves(config: Object, under: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in config.items():
        keys = (*under, str(key))
        yield from leaves(value, keys) if isinstance(value, dict) else [(keys, value)]


def _changed(files: Object, running: Object) -> Iterator[Change]:
    for keys, value in leaves(files):
        now = value_at(running, keys)
        is_stated = not is_unset(keys[-1], value) or (value == "" and keys[0] in (*_EMPTY_BY_DEFAULT, *_THRESHOLDS))
        is_new_gate = keys[0] == "featureGates" and now is None  # Elsewhere /configz leaves out what is false.
        if is_stated and (is_new_gate or not _same(value, now)):
            yield Change(keys, value, now)


def is_unset(key: str, value: Any) -> bool:
    """Return whether the kubelet would take its default."""
    return value is None if key in ZERO_COUNTS else value is not False and value in (None, 0, "", "0s", [])


def _same(written: Any, shown: Any) -> bool:
    if isinstance(written, dict) and isinstance(shown, dict):
        return all(is_unset(it, written.get(it)) == is_unset(it, shown.get(it)) for it in {*written, *shown}) and all(
            _same(value, shown[key]) for key, value in written.items() if not is_unset(key, value)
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


def overriding_flag(keys: Keys, flags: Mapping[str, str]) -> str | None:
    """Return the flag that wins over this setting of a file, if the kubelet has one."""
    if keys[0] == "featureGates":
        gates = (pair.partition("=")[0].strip() for pair in flags.get("feature-gates", "").split(","))
        return "feature-gates" if keys[-1] in gates else None
    odd = (flag for start, flag in _FLAGS.items() if ".".join(keys).startswith(start) and flag in flags)
    return next(odd, None) or next((flag for flag in flags if flag.replace("-", "") == keys[0].lower()), None)
