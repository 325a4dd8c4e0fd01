"""The labels that NFD's default sources should give a node, worked out from the node's own files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from support.engine.needs import Candidate, Need
from support.engine.run import Run
from support.engine.world import World
from support.errors import NotRun, SuiteError
from support.kube.nfd_keys import qualified
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY
from support.node.sysfs_topology import offline_cpus_of, topology_of
from support.node.system import SYSTEM
from support.node.target import TargetNode
from support.subjects.nfd.e2e_config import load_e2e_config
from support.subjects.nfd.installation import Installation
from support.subjects.nfd.settings import NfdSettings
from support.userfile import suggestion

VENDORS = {"GenuineIntel": "Intel", "AuthenticAMD": "AMD"}
Labels = dict[str, str | None]  # None: the label must be absent.


def kernel_of(files: NodeFiles) -> str:
    if not (kernel := SYSTEM.of(files).kernel):
        raise SuiteError("cannot read /proc/sys/kernel/osrelease on the node")
    return kernel


def _smt(files: NodeFiles) -> Labels:
    return {"cpu-hardware_multithreading": str(any(len(core.cpus) > 1 for core in topology_of(files).cores)).lower()}


def _numa(files: NodeFiles) -> Labels:
    return {"memory-numa": "true" if len(topology_of(files).numa_nodes) > 1 else None}


def _kernel(files: NodeFiles) -> Labels:
    return {"kernel-version.full": re.sub(r"[^-\w.]", "_", kernel_of(files)).strip("-_.")}


def _kernel_numbers(files: NodeFiles) -> Labels:
    major, minor = re.findall(r"\d+", kernel_of(files))[:2]
    return {"kernel-version.major": major, "kernel-version.minor": minor}


def _system(files: NodeFiles) -> Labels:
    release = SYSTEM.of(files).os_release
    return {f"system-os_release.{key}": release[key] for key in ("ID", "VERSION_ID") if key in release}


def _vendor(files: NodeFiles) -> Labels:
    vendor = VENDORS.get(SYSTEM.of(files).cpu_vendor)
    return {"cpu-model.vendor_id": vendor} if vendor else {}


TOPICS: dict[str, Callable[[NodeFiles], Labels]] = {
    "multithreading": _smt,
    "NUMA": _numa,
    "kernel version": _kernel,
    "major and minor kernel version": _kernel_numbers,
    "operating system": _system,
    "CPU vendor": _vendor,
}


def labels_for(topic: str, files: NodeFiles) -> Labels:
    if topic not in TOPICS:
        raise SuiteError(f"{topic!r} is not one of the topics {', '.join(TOPICS)}{suggestion(topic, TOPICS)}")
    return {qualified(key): value for key, value in TOPICS[topic](files).items()}


@dataclass(frozen=True)
class HardwareLabels:
    """The labels that a node should have, given its hardware and operating system."""

    labels: Labels
    circumstances: str  # Facts about the node that tell whether a known NFD fault applies.


def promised_labels(world: World, target: TargetNode, topics: Sequence[str]) -> HardwareLabels:
    """Return the labels that NFD, as configured, should give the node. Those left out are named in the report."""
    files, labels = target.inspector.read(TOPOLOGY, SYSTEM), {}
    for topic in topics:
        if not (found := labels_for(topic, files)):
            world.leave_out(f"the {topic} of {target.name}: its files show none that NFD's labels can be compared with")
        for key, value in found.items():
            if reason := Installation.of(world.run).why_not_labelled(target.name, key):
                world.leave_out(f"label {key} of {target.name}: {reason}")
            else:
                labels[key] = value
    return HardwareLabels(labels, f"kernel {kernel_of(files)}{', an offline CPU' * bool(offline_cpus_of(files))}")


class DescribedInE2eConfig(Need):
    """The need for a node that has an entry in the user's e2e config, with something to check."""

    def check_cluster(self, run: Run) -> None:
        if not NfdSettings.of(run.settings).nfd_e2e_config:
            raise NotRun("nobody has said which labels to expect; name NFD's e2e config with -D nfd_e2e_config=FILE")

    def check_node(self, candidate: Candidate) -> None:
        path = NfdSettings.of(candidate.run.settings).nfd_e2e_config
        config = load_e2e_config(path)
        if not (entry := config.entry_for(candidate.target.name)):
            raise NotRun(f"matches no nodeNameRegexp in {path}")
        if not config.default_features.keys_checked(entry):
            raise NotRun(f"has an entry in {path} that expects nothing, and the whitelists there are empty")
