"""The archive that `nodespec capture` writes: a zip with an index, and a saved reading of each node."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from typing import IO, Literal

from pydantic import BaseModel

from support.bundles.api_objects import Node, load
from support.bundles.damage import refusing_damage
from support.bundles.printout import ONLY_ON_THE_NODE, BundleFiles
from support.bundles.tree import Tree
from support.checks.registry import DECLARED_PROBES
from support.errors import BadInput, NotCaptured, NotRun, SuiteError
from support.kube.kinds import Object, name_of
from support.kubelet.settings import KubeletSettings
from support.node import saved_reading
from support.node.files import NodeFiles
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.reading import PROBES, Reading
from support.node.saved_reading import SavedReading
from support.node.tuning import Tuning
from support.settings import Name
from support.version import VERSION

INDEX = "nodespec-capture.json"
FORMAT = 1
CAPTURED_PROBES: list[AnyProbe] = [*PROBES, *DECLARED_PROBES]


class _Version(BaseModel):
    format: int


class _Index(BaseModel):
    format: Literal[1]
    nodespec: str  # The version that wrote it.
    taken: datetime
    probes: list[str]  # Those whose output each reading has.
    nodes: list[Name]
    unread: dict[Name, str]  # Why each further node has no reading.


class _Summary(BaseModel):
    """What a run asks of each node before it judges any."""

    node: Node
    kubelet: Object


class CaptureWriter:
    """Adds nodes to a capture one at a time. The index comes last, so a capture without its end has none."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        names = sorted({probe.name for probe in CAPTURED_PROBES})
        self.index = _Index(format=1, nodespec=VERSION, taken=datetime.now(UTC), probes=names, nodes=[], unread={})

    def add(self, reading: Reading, tuning: Tuning | None = None) -> None:
        saved = saved_reading.saved_form(reading)
        summary = _Summary(node=Node.model_validate(saved.node), kubelet=saved.kubelet)
        self._archive.writestr(f"nodes/{reading.node}/summary.json", summary.model_dump_json())
        self._archive.writestr(f"nodes/{reading.node}/reading.json", saved.model_dump_json())
        if tuning:
            self._archive.writestr(f"nodes/{reading.node}/tuning.txt", tuning.dump)
        self.index.nodes.append(reading.node)

    def add_unread(self, node: str, reason: str) -> None:
        self.index.unread[node] = reason


@contextmanager
def writing(file: IO[bytes]) -> Iterator[CaptureWriter]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        yield (writer := CaptureWriter(archive))
        archive.writestr(INDEX, writer.index.model_dump_json(indent=2))


def require_format(tree: Tree, path: str) -> None:
    if (found := load(tree, path, _Version).format) != FORMAT:
        raise BadInput(f"{tree.title} has format {found}, and nodespec {VERSION} reads format {FORMAT}: upgrade it")


def nodes_of(tree: Tree) -> tuple[datetime, list["CapturedNode"]]:
    """Return when the capture was taken, and its nodes."""
    require_format(tree, INDEX)
    index = load(tree, INDEX, _Index)
    nodes = [CapturedNode(tree, name, frozenset(index.probes)) for name in index.nodes]
    return index.taken, nodes + [UnreadNode(name, reason) for name, reason in index.unread.items()]


class CapturedNode:
    """A NodeSource with all that a live node has. Only the latest node that was asked for stays in memory."""

    has_only_isolated_cpus = False

    def __init__(self, tree: Tree, name: str, probes: frozenset[str]) -> None:
        self._tree, self._folder, self._probes = tree, f"nodes/{name}", probes
        self._summary = load(tree, f"{self._folder}/summary.json", _Summary)
        self.node = self._summary.node.as_object()
        if name_of(self.node) != name:
            raise BadInput(f"{tree.title}/{self._folder} describes another node, {name_of(self.node)}")

    @property
    def lacks(self) -> frozenset[Part]:
        return frozenset()

    @cached_property
    def settings(self) -> KubeletSettings:
        with refusing_damage():
            return KubeletSettings.of(self.node, self._summary.kubelet)

    def pods(self) -> list[Object]:
        saved = _saved_of(self)
        return [pod for pod in saved.pods if pod.get("metadata", {}).get("uid") not in saved.own_pods]

    def files(self, *probes: AnyProbe) -> NodeFiles:
        return BundleFiles(_saved_of(self).files, unparsed=self._uncaptured(probes))

    def reading(self, *probes: AnyProbe) -> Reading:
        return self._loaded(_saved_of(self), probes)

    def reading_before(self, *probes: AnyProbe) -> Reading | None:
        return self._loaded(before, probes) if (before := _saved_of(self).before) else None

    def text(self, path: str) -> str:
        raise NotCaptured(f"/{path.lstrip('/')}")

    def tuning(self, *queries: str) -> Tuning:
        return _tuning_of(self)

    def saved_tuning(self) -> str:
        return self._tree.under(self._folder).text("tuning.txt") or ""

    def saved(self) -> SavedReading:
        try:
            return load(self._tree.under(self._folder), "reading.json", SavedReading)
        except BadInput as error:  # The other nodes can still be judged.
            raise SuiteError(str(error)) from None

    def _loaded(self, saved: SavedReading, probes: Sequence[AnyProbe]) -> Reading:
        files_of = partial(BundleFiles, unparsed=self._uncaptured(probes))
        with refusing_damage():
            return saved_reading.reading_from(saved.model_copy(update={"before": None}), files_of)

    def _uncaptured(self, probes: Sequence[AnyProbe]) -> dict[object, str]:
        return {probe.parse: ONLY_ON_THE_NODE for probe in probes if probe.name not in self._probes}


@lru_cache(maxsize=1)
def _saved_of(node: CapturedNode) -> SavedReading:
    return node.saved()


@lru_cache(maxsize=1)
def _tuning_of(node: CapturedNode) -> Tuning:
    return Tuning(node.saved_tuning())


class UnreadNode(CapturedNode):
    """A node that was to be captured, and could not be read. Nothing passes on it."""

    def __init__(self, name: str, reason: str) -> None:
        self.node = Node.model_validate({"metadata": {"name": name}}).as_object()
        self._refusal = f"could not be captured: {reason}"

    @property
    def lacks(self) -> frozenset[Part]:
        raise NotRun(self._refusal)

    @cached_property
    def settings(self) -> KubeletSettings:
        raise NotRun(self._refusal)

    def saved_tuning(self) -> str:
        raise NotRun(self._refusal)

    def saved(self) -> SavedReading:
        raise NotRun(self._refusal)
