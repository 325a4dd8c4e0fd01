"""The labels that NFD's default sources should give a node, worked out from the node's own files."""

import re
from collections.abc import Callable
from pathlib import Path

from support.errors import NotRun
from support.nfd.e2e_config import load_e2e_config
from support.nfd.traces import qualified
from support.node.files import NodeFiles, topology_of
from support.planning.needs import Need, Offer
from support.run.run import Run

VENDORS = {"GenuineIntel": "Intel", "AuthenticAMD": "AMD"}
Labels = dict[str, str | None]  # None: the label must be absent.


def kernel_of(files: NodeFiles) -> str:
    return files["/proc/sys/kernel/osrelease"]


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
    release = files.fields("/etc/os-release", "=") or files.fields("/usr/lib/os-release", "=")
    return {f"system-os_release.{key}": release[key].strip("\"'") for key in ("ID", "VERSION_ID") if key in release}


def _vendor(files: NodeFiles) -> Labels:
    vendor = VENDORS.get(files.fields("/proc/cpuinfo", ":").get("vendor_id", ""))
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
    return {qualified(key): value for key, value in TOPICS[topic](files).items()}


class DescribedInE2eConfig(Need):
    def check_cluster(self, run: Run) -> None:
        if not run.settings.nfd_e2e_config:
            raise NotRun("nobody has said which labels to expect; name NFD's e2e config with -D nfd_e2e_config=FILE")

    def check_node(self, offer: Offer) -> None:
        path: Path | None = offer.run.settings.nfd_e2e_config
        if not load_e2e_config(path).entry_for(offer.site.name):
            raise NotRun(f"matches no nodeNameRegexp in {path}")
