"""A bundle in the place of a cluster. It lists its nodes, and answers all else with NotCaptured."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from support import progress
from support.bundles.bundle import Bundle
from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from support.cluster.workspace import Workspace
from support.deadlines import Wait
from support.errors import BadInput, NotCaptured, NotRun, SuiteError
from support.kube.kinds import NODE, POD, Kind, Object, labels_of, name_of
from support.kube.nodes import versions_of
from support.kube.selectors import label_selector


class _NoConnection(Connection):
    def __init__(self, bundle: Bundle) -> None:
        self.context, self.server = str(bundle.path), bundle.kind

    def send(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NotCaptured("an API server to ask")

    stream = send


class BundleCluster(Cluster):
    """It reads no kubeconfig, and sends no request."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        super().__init__(_NoConnection(bundle), timeout_scale=0)  # Nothing will change, so nothing is waited for.

    def announce(self) -> None:
        progress.say(f"Bundle {self.bundle.path}, {self.bundle.kind} ({self.version})")

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Object | None:
        if kind == POD:
            return next(self._pods(namespace, None, f"metadata.name={name}"), None)
        _require_nodes(kind)
        return source.node if (source := self.bundle.nodes.get(name)) else None

    def each(
        self, kind: Kind, namespace: str | None = None, labels: str | None = None, fields: str | None = None
    ) -> Iterator[Object]:
        if kind == POD:
            return self._pods(namespace, labels, fields)
        _require_nodes(kind)
        nodes = [source.node for source in self.bundle.nodes.values()]
        if not labels:
            return iter(nodes)
        if not any(map(labels_of, nodes)):
            raise BadInput(
                f"{self.bundle.path} lacks the nodes' labels, so {labels} cannot be told. Use -D node_names="
            )
        try:
            matches = label_selector(labels)
        except ValueError as error:
            raise BadInput(f"settings: {labels}: {error}") from None
        return (node for node in nodes if not labels_of(node) or matches(labels_of(node)))  # It may be meant.

    def until(self, obj: Object, done: Callable[[Object], bool], wait: Wait) -> Object:
        return obj

    def _pods(self, namespace: str | None, labels: str | None, fields: str | None) -> Iterator[Object]:
        """Yield the pods that match. A node that could not be read has none, and is reported by itself."""
        field, _, wanted = (fields or "").partition("=")
        if field not in ("", "spec.nodeName", "metadata.name"):
            raise NotCaptured(f"an API server to ask for {fields}")
        matches = label_selector(labels) if labels else lambda _: True
        for name in self.bundle.nodes.keys() & {wanted} if field == "spec.nodeName" else self.bundle.nodes:
            try:
                pods = self.bundle.nodes[name].pods()
            except (NotRun, SuiteError) as error:
                if isinstance(error, NotCaptured) or field == "spec.nodeName":
                    raise
                continue
            for pod in (each for each in pods if namespace in (None, each["metadata"]["namespace"])):
                if matches(labels_of(pod)) and (field != "metadata.name" or name_of(pod) == wanted):
                    yield pod

    def _greet(self) -> str:
        versions = (versions_of(source.node)["kubelet"] for source in self.bundle.nodes.values())
        return max(versions) or "version unknown"


class BundleWorkspace(Workspace):
    """The workspace of a run that creates nothing."""

    def check(self) -> None:
        """The settings about a namespace, a pull secret or an owner do not matter."""

    def open(self) -> None:
        raise NotCaptured("a cluster in which to create anything")


def _require_nodes(kind: Kind) -> None:
    if kind != NODE:
        raise NotCaptured(f"the {kind.name} objects")
