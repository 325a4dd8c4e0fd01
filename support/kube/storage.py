"""Which storage class a claim gets if it names none."""

from collections.abc import Iterable

from support.kube.kinds import Object, annotations_of, name_of

DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_IS_DEFAULT = (DEFAULT_CLASS, "storageclass.beta.kubernetes.io/is-default-class")


def default_class(classes: Iterable[Object]) -> str | None:
    """Return its name. Of several, Kubernetes takes the newest, and of those the first by name."""
    defaults = [each for each in classes if any(annotations_of(each).get(key) == "true" for key in _IS_DEFAULT)]
    newest = max(sorted(defaults, key=name_of), key=lambda it: it["metadata"].get("creationTimestamp", ""), default={})
    return name_of(newest) if newest else None
