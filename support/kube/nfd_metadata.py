"""The node metadata that NFD can change: labels, annotations, taints and extended resources."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from support.kube.kinds import Object, annotations_of, labels_of, name_of
from support.kube.nfd_keys import ANNOTATIONS, BOOKKEEPING, FEATURE, LABELS, RESOURCES, TAINTS, listed, qualified
from support.kube.nodes import taint_text, taints_of

# Key prefixes that comparisons ignore: Kubernetes' own, NFD's bookkeeping, and that of the suite's change record.
_NOT_NFDS = ("node.alpha.kubernetes.io/", "csi.volume.kubernetes.io/", f"{BOOKKEEPING}/", "nodespec.test/")
ASPECTS = ("label", "annotation", "taint", "resource")
_NFDS_PREFIXES = (FEATURE, "profile.node.kubernetes.io")
_LISTS = (LABELS, ANNOTATIONS, TAINTS, RESOURCES)


def key_of(text: str) -> str:
    """Return the key of `key=value`, or of a taint, which may have no value."""
    return re.split("[=:]", text)[0]


@dataclass(frozen=True)
class NodeMetadata:
    """A node's metadata, as a set of `key=value` texts for each aspect: label, annotation, taint and resource."""

    node: str
    by_aspect: dict[str, frozenset[str]]
    listed_keys: frozenset[str] = frozenset()  # The keys that a master's annotations say it has set.

    def __getitem__(self, aspect: str) -> frozenset[str]:
        return self.by_aspect[aspect]

    def among(self, aspect: str, keys: Collection[str]) -> frozenset[str]:
        """Return the aspect's texts whose key is in `keys` or has an NFD prefix. Other controllers own the rest."""
        return frozenset(
            text
            for text in self[aspect]
            if (key := key_of(text)) in keys or key.partition("/")[0].endswith(_NFDS_PREFIXES)
        )


def metadata_of(node: Object) -> NodeMetadata:
    def texts(pairs: dict[str, str]) -> frozenset[str]:
        return frozenset(f"{key}={value}" for key, value in pairs.items() if not key.startswith(_NOT_NFDS))

    resources = {name: amount for name, amount in node["status"].get("capacity", {}).items() if "/" in name}
    aspects = (texts(labels_of(node)), texts(annotations_of(node)), frozenset(map(taint_text, taints_of(node))))
    lists = (name for name in annotations_of(node) if name.endswith(_LISTS))  # -instance adds a prefix to the key.
    keys = frozenset(qualified(key_of(item)) for name in lists for item in listed(node, name))
    return NodeMetadata(name_of(node), dict(zip(ASPECTS, (*aspects, texts(resources)), strict=True)), keys)
