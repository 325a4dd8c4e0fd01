"""A node of which a bundle has a copy of some files."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from support.bundles.hardware import print_hardware
from support.bundles.holders import ContainerName, PodProcess
from support.bundles.interrupts import print_interrupts, print_receive_queues
from support.bundles.kubelet import BundleSettings, config_in, kubelet_flags
from support.bundles.podless_node import Evidence, PodlessNode
from support.bundles.printout import ONLY_ON_THE_NODE, Printout, patterns_in
from support.bundles.processes import print_cgroups, print_host_threads, processes_in
from support.bundles.processors import print_topology
from support.bundles.tree import Tree
from support.bundles.tuning import tuning_in
from support.checks.packet_steering import RPS_MASKS
from support.errors import NotCaptured
from support.kube.kinds import Object
from support.kubelet.checkpoints import Assignments, CpuCheckpoint, MemoryCheckpoint
from support.node.cgroups import CGROUPS
from support.node.globs import has_wildcard
from support.node.hardware import HARDWARE
from support.node.inspector import TOPOLOGY
from support.node.interrupts import INTERRUPTS
from support.node.kubelet_files import KUBELET_FILES
from support.node.kubelet_install import DEFAULT_ROOT
from support.node.owners import pod_uid_in
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.threads import THREADS
from support.node.tuning import Tuning

DEVICE_CHECKPOINT = "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
_TRANSLATED = (TOPOLOGY, HARDWARE, INTERRUPTS, RPS_MASKS, CGROUPS, THREADS, KUBELET_FILES)


@dataclass(frozen=True)
class Besides:
    """What a bundle says of a node apart from its files."""

    config: Object | None = None  # The kubelet's.
    assignments: Assignments | None = None  # By each pod's namespace and name.
    devices: str | None = None  # In the form of the device manager's checkpoint.


class CopiedNode(PodlessNode):
    """Its files are put into the form in which the probes print them."""

    def __init__(
        self, node: Object, is_real: bool, tree: Callable[[], Tree], besides: Callable[[], Besides] = Besides
    ) -> None:
        """`is_real` says whether the Node object is the API server's."""
        super().__init__(node)
        self._is_real, self._tree, self._besides = is_real, tree, besides

    def text(self, path: str) -> str:
        if (text := self._tree().text(path)) is None:
            raise NotCaptured(f"/{path.lstrip('/')}")
        return f"{text}\n"

    def tuning(self, *queries: str) -> Tuning:
        return tuning_in(self._tree(), queries)

    def gather(self) -> Evidence:
        tree, besides = self._tree(), self._besides()
        flags, processes = kubelet_flags(tree), processes_in(tree)
        config = config_in(tree, flags) if besides.config is None else besides.config
        root = flags.get("root-dir", DEFAULT_ROOT).rstrip("/")
        in_pods = [each for each in processes if pod_uid_in(each.cgroup)]
        printout = _print_machine(tree) | print_cgroups(tree, in_pods)
        printout |= print_host_threads([each for each in processes if not pod_uid_in(each.cgroup)])
        printout |= _print_checkpoints(tree, root, besides)
        printout.lacks |= {Part.THREADS, Part.SAMPLE} | (set() if self._is_real else {Part.NODE})
        return Evidence(
            printout,
            BundleSettings.of(self.node, config),
            root,
            [PodProcess(each.cgroup, each.name) for each in in_pods if each.affinity],
            dict(_names_in_crictl(tree.first_text("sos_commands/*/crictl_ps_-v*"))),
            besides.assignments,
        )

    def print_other(self, probes: Sequence[AnyProbe]) -> Printout:
        """A probe that computes anything has no counterpart here, and its checks get a gap."""
        found = Printout()
        for probe in (each for each in probes if each not in _TRANSLATED):
            if not _only_copies(probe):
                found.unparsed[probe.parse] = ONLY_ON_THE_NODE
                continue
            for pattern in (each for each in patterns_in(probe.text) if not found.copy(self._tree(), each)):
                found.missing.add(f"/{pattern}")
                if has_wildcard(pattern):
                    found.unparsed.setdefault(probe.parse, f"/{pattern}")
        return found


def _print_machine(tree: Tree) -> Printout:
    printout, topology = _attempt(TOPOLOGY, lambda: print_topology(tree)), None
    with suppress(NotCaptured):
        topology = TOPOLOGY.of(printout.files())
    printout |= print_hardware(tree, topology) | _attempt(INTERRUPTS, lambda: print_interrupts(tree))
    return printout | _attempt(RPS_MASKS, lambda: print_receive_queues(tree))


def _attempt(probe: AnyProbe, translate: Callable[[], Printout]) -> Printout:
    try:
        return translate()
    except NotCaptured as lack:
        return Printout(unparsed={probe.parse: lack.what})


def _print_checkpoints(tree: Tree, root: str, besides: Besides) -> Printout:
    found = Printout()
    found.copy_or_miss(tree, *(f"{root.lstrip('/')}/{form.file}" for form in (CpuCheckpoint, MemoryCheckpoint)))
    if devices := besides.devices or tree.text(DEVICE_CHECKPOINT):
        found.texts["devices"] = re.sub(r'"AllocResp": ?"[^"]*"', '"AllocResp":null', devices)
    else:
        found.lacks.add(Part.DEVICES)
    return found


def _names_in_crictl(text: str) -> Iterator[tuple[str, ContainerName]]:
    """Yield the id and the name of each container in the output of `crictl ps -v`."""
    for block in re.split(r"(?m)^ID: (?=\S)", text)[1:]:
        labels = dict(re.findall(r"io\.kubernetes\.(\S+) -> (\S+)", block))
        if labels.keys() >= {"pod.namespace", "pod.name", "container.name"}:
            pod = f"{labels['pod.namespace']}/{labels['pod.name']}"
            yield block.split()[0], ContainerName(pod, labels["container.name"])


def _only_copies(probe: AnyProbe) -> bool:
    """Return whether the probe does nothing but print files that it names."""
    lines = probe.text.replace("\\\n", " ").splitlines()
    return all(re.fullmatch(r"\s*(#.*|print_files [-\w\s/.*?\[\]]+)?", line) for line in lines)
