"""The settings that a node's kubelet starts with: the lab's own, and those of the --kubelet-config file."""

import re
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml

from lab import paths
from lab.errors import LabError
from lab.options import Options
from lab.progress import say
from support.errors import BadInput
from support.kube.patches import merge_patch
from support.kube.versions import parse_version
from support.kubelet.schema import NEWEST_RELEASE, Place, Scalar, walk
from support.userfile import UserFile, go_values

SOCKETS = {"containerd": "unix:///run/containerd/containerd.sock", "crio": "unix:///var/run/crio/crio.sock"}


def settings(options: Options) -> dict[str, Any]:
    starting = yaml.safe_load((paths.PACKAGE / "node" / "kubelet.yaml").read_text())
    starting["cgroupDriver"] = options.cgroup_driver
    starting["containerRuntimeEndpoint"] = SOCKETS[options.cri]
    if options.kubeadm:  # Its kubelets sign their own serving certificates.
        del starting["tlsCertFile"], starting["tlsPrivateKeyFile"]
    if options.feature_gates:
        starting["featureGates"] = options.feature_gates
    # An empty evictionHard turns off the thresholds that a kubelet has without the key.
    return merge_patch(starting, options.kubelet_config, keep_empty=True)


def read_config(path: Path, release: str, binaries: Path | None) -> dict[str, Any]:
    """Return the file's settings, each converted to the type that the kubelet expects. A null stays None.

    They are checked here, since the kubelet would only log a misspelt key, and start without it.
    """
    try:
        file = UserFile(path)
        if file.data is None:
            raise BadInput(f"{path}:1: there is no setting in the file")
        reader = _SettingsReader(file, release, binaries)
        settings: dict[str, Any] = walk(file.values, reader.typed, reader.unknown)
    except BadInput as error:
        raise LabError(f"--kubelet-config: {error}") from None
    return settings


class _SettingsReader:
    def __init__(self, file: UserFile, release: str, binaries: Path | None) -> None:
        self._file = file
        self._release = parse_version(release)[:2]
        self._own_kubelet = binaries / "kubelet" if binaries and (binaries / "kubelet").is_file() else None

    def typed(self, keys: Place, value: Any, shape: object) -> Any:
        if isinstance(shape, Scalar) and isinstance(value, str):
            with suppress(ValueError):
                return shape.convert(value)
        collection = "a list" if isinstance(shape, list) else "lines of the form `name: value`"
        expected = shape.expected if isinstance(shape, Scalar) else collection
        found = f" (found {value!r})" if isinstance(value, str) else ""
        raise BadInput(f"{self._file.where(keys)}: {'.'.join(map(str, keys))}: expected {expected}{found}")

    def unknown(self, keys: Place, hint: str) -> Any:
        name = str(keys[-1])
        if not self._may_be_newer(name):
            raise BadInput(f"{self._file.where(keys)}: unknown name {name!r}{hint}")
        say(f"{self._file.where(keys)}: {name} goes to the kubelet unchecked, since the lab does not know it")
        return reduce(getitem, keys, go_values(self._file.path, self._file.content))

    def _may_be_newer(self, name: str) -> bool:
        """Return whether the kubelet may have a field that the lab does not know.

        A user's own kubelet is searched for the name, since a Go binary contains the JSON names of all its fields.
        """
        if not self._own_kubelet:
            return self._release > NEWEST_RELEASE
        try:
            return bool(re.search(f'json:"{re.escape(name)}[,"]'.encode(), self._own_kubelet.read_bytes()))
        except OSError as error:
            raise LabError(f"--binaries: cannot read {self._own_kubelet}: {error.strerror}") from None
