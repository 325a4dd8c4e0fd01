"""What a node bears that NFD can change."""

from dataclasses import dataclass

from support.cluster.kinds import Object, annotations_of, labels_of, name_of
from support.nfd.traces import BOOKKEEPING
from support.node.facts import taint_text, taints_of

# Kubernetes sets and lifts these itself, and the suite keeps its records under the last.
_NOT_NFDS = ("node.alpha.kubernetes.io/", "csi.volume.kubernetes.io/", f"{BOOKKEEPING}/", "nodespec.test/")
ASPECTS = ("label", "annotation", "taint", "resource")


@dataclass(frozen=True)
class Marks:
    """Each aspect as a set of `key=value` texts."""

    node: str
    by_aspect: dict[str, frozenset[str]]

    def __getitem__(self, aspect: str) -> frozenset[str]:
        return self.by_aspect[aspect]


def marks_of(node: Object) -> Marks:
    def texts(pairs: dict[str, str]) -> frozenset[str]:
        return frozenset(f"{key}={value}" for key, value in pairs.items() if not key.startswith(_NOT_NFDS))

    resources = {name: amount for name, amount in node["status"].get("capacity", {}).items() if "/" in name}
    aspects = (texts(labels_of(node)), texts(annotations_of(node)), frozenset(map(taint_text, taints_of(node))))
    return Marks(name_of(node), dict(zip(ASPECTS, (*aspects, texts(resources)), strict=True)))
