"""A kubelet's settings as its files and its command line give them. No bundle has the answer of /configz."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from support import redaction
from support.bundles.tree import Tree
from support.errors import BadInput, NotCaptured
from support.flags import flags_in
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kubelet.schema import FIELDS, SWITCH, TEXT, WHOLE
from support.kubelet.settings import KubeletSettings
from support.kubelet.table import SETTINGS
from support.node.partial_map import PartialMap
from support.node.parts import Part
from support.userfile import SIZE_LIMIT, go_values

# Where kubeadm, OpenShift and EKS keep the file.
USUAL_FILES = ("/var/lib/kubelet/config.yaml", "/etc/kubernetes/kubelet.conf", "/etc/kubernetes/kubelet/config.json")
_MAPS = ("cpuManagerPolicyOptions", "topologyManagerPolicyOptions", "kubeReserved", "systemReserved", "featureGates")
# Any other key that a file leaves out has a default that the suite does not know.
_DEFAULTS = (
    {row.key: row.default for row in SETTINGS if row.default is not None}
    | dict.fromkeys([*_MAPS, "reservedMemory"])
    | {"cpuManagerReconcilePeriod": "10s"}
)
KNOWN_KEYS = list(dict.fromkeys([*(row.key for row in SETTINGS), *_DEFAULTS]))  # Those that the checks use.
_KEYS = {key.lower(): key for key in FIELDS} | {row.flag.replace("-", ""): row.key for row in SETTINGS}


class BundleSettings(KubeletSettings):
    """Whatever rests on a setting or a version that was not captured raises NotCaptured."""

    @property
    def minor(self) -> int:
        if not any(self.version):
            raise NotCaptured("the kubelet's version")
        return super().minor

    @property
    def reconcile_seconds(self) -> float:
        return super().reconcile_seconds if self.config else 0

    def summary(self) -> dict[str, str]:
        with suppress(NotCaptured):
            return super().summary()
        return {}


def no_config(what: str = Part.KUBELET.value) -> Object:
    return PartialMap({}, what)


def kubelet_flags(tree: Tree) -> dict[str, str]:
    """Return the flags of the kubelet in the output of ps. There are none if no kubelet ran."""
    listing = tree.first_text("sos_commands/process/ps_auxww*", "sos_commands/process/ps_alxwww")
    found = re.search(r"\d:\d\d (?:\S*/)?kubelet( .*)", listing)
    return flags_in(found[1].split()) if found else {}


def config_in(tree: Tree, flags: dict[str, str]) -> Object:
    """Return the settings in the kubelet's files, with its flags over them."""
    paths = (
        [flags["config"]] if "config" in flags else [path for path in USUAL_FILES if _is_config(tree.text(path))][:1]
    )
    if not paths:
        return no_config()
    if folder := flags.get("config-dir"):
        if not tree.is_folder(folder):
            return no_config(f"the kubelet's {folder}")
        drop_ins = (f"/{path}" for depth in ("", "*/") for path in tree.glob(f"{folder}/{depth}*.conf"))
        paths += sorted(drop_ins, key=lambda path: PurePosixPath(path).parts)
    return config_of({path: tree.content(path) for path in paths}, flags)


def config_of(files: dict[str, bytes | None], flags: dict[str, str]) -> Object:
    """`files` has the contents by path, lowest priority first."""
    merged: Object = {}
    for path, content in files.items():
        if content is None:
            return no_config(f"the kubelet's {path}")
        document = None
        with suppress(BadInput):
            document = go_values(Path(path), content) if len(content) <= SIZE_LIMIT else None
        if not isinstance(document, dict) or document.get("kind") != "KubeletConfiguration":
            return no_config(f"the kubelet's settings, since {path} is no valid KubeletConfiguration")
        merged = merge_patch(merged, document)
    config = _DEFAULTS | _stated(redaction.kubelet_config(merged))
    for flag, text in flags.items():
        if key := _KEYS.get(flag.replace("-", "")):
            _override(config, key, redaction.kubelet_config(text))
    return PartialMap(config, "the kubelet's {}")


def _is_config(text: str | None) -> bool:
    return "KubeletConfiguration" in (text or "")  # kubeadm has a kubeconfig where OpenShift has this file.


def _stated(config: Object, under: str = "") -> Object:
    """Leave out the zeros that stand for a default, as kubeadm writes them. Only a map of pairs is whole as written."""
    found = {key: value for key, value in config.items() if value is False or value not in (None, 0, "", "0s")}
    for key, value in found.items():
        if isinstance(value, dict) and key not in (*_MAPS, "evictionHard", "evictionSoft"):
            found[key] = PartialMap(_stated(value, f"{under}{key}."), f"the kubelet's {under}{key}.{{}}")
    return found


def _override(config: Object, key: str, text: str) -> None:
    """Put a flag's value in place of the file's. One in a form of its own makes the setting unknown."""
    pairs: dict[str, Any] = dict(re.findall(r"([^,=]+)=([^,]*)", text))
    shape = FIELDS.get(key)
    if key == "featureGates":
        config[key] = (config[key] or {}) | {name: _is_on(value) for name, value in pairs.items()}
    elif key in _MAPS:
        config[key] = pairs
    elif shape is SWITCH:
        config[key] = _is_on(text)
    elif shape is WHOLE and text.isdecimal():
        config[key] = int(text)
    elif shape is TEXT or isinstance(_DEFAULTS.get(key), str):
        config[key] = text
    else:
        config.pop(key, None)


def _is_on(text: str) -> bool:
    return text.lower() in ("true", "t", "1")
