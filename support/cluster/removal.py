"""Deletes the objects of one kind, and waits until they are gone."""

from collections.abc import Callable

from support.cluster.api import Cluster
from support.deadlines import Wait
from support.errors import SuiteError
from support.kube.kinds import Kind, Object, name_of


def remove_all(cluster: Cluster, kind: Kind, selector: str) -> None:
    """Delete all objects that match the selector, and wait until they are gone."""
    remove_listed(cluster, kind, selector, list(cluster.each(kind, labels=selector)), lambda _: False)


def remove_listed(
    cluster: Cluster,
    kind: Kind,
    selector: str,
    doomed: list[Object],
    stuck: Callable[[Object], bool],
    namespace: str | None = None,
) -> None:
    """Delete the objects that the selector has found, and wait until they are gone, except those that are `stuck`."""
    for obj in doomed:
        cluster.delete(obj)
    found = doomed and cluster.watch(kind, lambda found: all(map(stuck, found)), Wait.DELETION, namespace, selector)
    if left := [obj for obj in found if not stuck(obj)]:
        raise SuiteError(f"{kind.name} {name_of(left[0])} was deleted but does not go away")
