"""NFD's key prefixes, and the annotations in which a master lists what it has set on a node."""

from support.kube.kinds import Object, annotations_of

FEATURE = "feature.node.kubernetes.io"
BOOKKEEPING = "nfd.node.kubernetes.io"
LABELS = f"{BOOKKEEPING}/feature-labels"
ANNOTATIONS = f"{BOOKKEEPING}/feature-annotations"
RESOURCES = f"{BOOKKEEPING}/extended-resources"
TAINTS = f"{BOOKKEEPING}/taints"


def qualified(key: str) -> str:
    """Return the key with NFD's default prefix, unless it already has a prefix."""
    return key if "/" in key else f"{FEATURE}/{key}"


def listed(node: Object, annotation: str) -> list[str]:
    """Return the items of one of the node's comma-separated annotations."""
    return [item for item in annotations_of(node).get(annotation, "").split(",") if item]


def bears_nfd(node: Object) -> bool:
    """Return whether the node has any of NFD's bookkeeping annotations."""
    return any(key.partition("/")[0].endswith(BOOKKEEPING) for key in annotations_of(node))


def is_labelled(node: Object) -> bool:
    """Return whether a master has labelled the node. One run with `-instance` prefixes its annotation keys."""
    return any(key.endswith(LABELS) for key in annotations_of(node))
