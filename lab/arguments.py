"""Validates the lab's command-line arguments, and turns them into Options."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from lab import catalog
from lab.build import binaries, crio
from lab.errors import LabError
from lab.guest import isolation, kubelet
from lab.options import REGULAR, Options, flag
from lab.progress import say
from lab.shape import checks
from lab.shape.checks import MOST_CPUS
from lab.shape.like import read_shape
from support.cpu.cpulist import parse_list
from support.kube.versions import parse_version

MOST_NODES = 16
LEAST_MEMORY_MIB = 1024
LEAST_MIB_FOR_USUAL_PAGES = 256  # Of a NUMA node.
OLDEST_KUBERNETES = (1, 30)
OLDEST_KUBEADM = (1, 31)  # The first with the format of settings that the lab writes.
# crun is CRI-O's own default. Under CRI-O, both the crun and the runc of Debian 13 break a promise of the kubelet.
FOR_CRIO = {"runtime": "crun", "system": "debian-14"}
MAY_BE_EMPTY = ("binaries", "images", "feature_gates")  # For these, empty means none.


def from_arguments(args: argparse.Namespace) -> Options:
    """Validate what `cli.add_options` parsed, and return it as Options. An absent option keeps its default."""
    given = {option.name: getattr(args, option.name, None) for option in fields(Options)}
    for name in (name for name, value in given.items() if value == ""):
        if name not in MAY_BE_EMPTY:
            raise LabError(f"{flag(name)} is empty: give it a value, or leave it out")
        say(f"{flag(name)} is empty, so the lab gets none")
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value not in (None, "")}
    if "like" in chosen and (other := next((name for name in REGULAR if name in chosen), None)):
        raise LabError(f"--like takes the CPUs from its file: leave out {flag(other)}")
    if "max_cpus" in chosen and "like" not in chosen:
        raise LabError("--max-cpus says how far --like scales down: give both")
    for name in chosen.keys() & _PARSERS.keys():
        try:
            chosen[name] = _PARSERS[name](chosen[name])
        except ValueError as error:
            raise LabError(f"{flag(name)}: {error}") from error
    if file := chosen.get("kubelet_config"):
        release = chosen.get("kubernetes", Options.kubernetes)
        chosen["kubelet_config"] = kubelet.read_config(file, release, chosen.get("binaries"))
    chosen.setdefault("numa_nodes", chosen.get("sockets", Options.sockets))
    if chosen.get("cri") == "crio":
        chosen = FOR_CRIO | chosen
    options = Options(**chosen)
    _check(options)
    _check_software(options)
    numa_nodes = (options.like.numa_nodes if options.like else options.numa_nodes) + options.cpuless_numa_nodes
    if "hugepages" not in chosen and options.memory // numa_nodes < LEAST_MIB_FOR_USUAL_PAGES:
        options = replace(options, hugepages={})
    _check_hardware(options)
    if options.isolated:
        isolation.reserved(options)
    if options.like:
        say(f"the machine has {options.like}")
        say(f"each node gets {options.shape}")
    return options


def _check(options: Options) -> None:
    for name in ("nodes", "sockets", "cores", "threads", "numa_nodes", "l3_caches", "max_cpus"):
        if getattr(options, name) < 1:
            raise LabError(f"{flag(name)} must be at least 1")
    if options.nodes > MOST_NODES:
        raise LabError(f"--nodes must be at most {MOST_NODES}")
    if not 2 <= options.cpus <= MOST_CPUS:
        raise LabError(f"--sockets x --cores x --threads must be from 2 to {MOST_CPUS}, not {options.cpus}")
    if (cores := options.sockets * options.cores) % options.numa_nodes:
        raise LabError(f"--numa-nodes: {cores} cores cannot be shared evenly by {options.numa_nodes} NUMA nodes")
    if options.registry and not options.pull:
        raise LabError("--registry says where --pull pulls from: give both")


def _check_software(options: Options) -> None:
    for name in ("crio_version", "crio_mirror"):
        if getattr(options, name) and options.cri != "crio":
            raise LabError(f"{flag(name)} says which CRI-O to download, and needs --cri crio")
    if options.gvisor and options.cri == "crio":
        raise LabError("--gvisor runs only under containerd: leave out --cri crio")
    if options.kubeadm and options.supervised_kubelet:
        raise LabError("--kubeadm and --supervised-kubelet each start the kubelet in their own way: give one")
    if options.kubeadm and parse_version(options.kubernetes) < OLDEST_KUBEADM:
        raise LabError("--kubeadm needs Kubernetes {}.{} or later".format(*OLDEST_KUBEADM))
    unused = dict.fromkeys(() if options.cri == "crio" else crio.PROGRAMS, "--cri crio")
    unused |= dict.fromkeys(() if options.kubeadm else binaries.KUBEADM, "--kubeadm")
    own = [name for name in binaries.KNOWN if options.binaries and (options.binaries / name).is_file()]
    if own and set(own) <= unused.keys():
        raise LabError(f"--binaries: the lab would use nothing in {options.binaries}: {own[0]} needs {unused[own[0]]}")


def _check_hardware(options: Options) -> None:
    if not 0 <= options.small_cores < options.cores:
        raise LabError(f"--small-cores must be from 0 to {options.cores - 1}: they are some of a socket's --cores")
    if options.l3_caches > options.cores:
        raise LabError(f"--l3-caches must be at most {options.cores}, since each needs one of a socket's --cores")
    if options.cpuless_numa_nodes < 0:
        raise LabError("--cpuless-numa-nodes must be at least 0")
    try:
        checks.check_cpus(options.shape)
        checks.check_distances(options.numa_distances, options.shape.numa_nodes)
        checks.check_hugepages(options.hugepages, options.memory, options.shape.numa_nodes)
        checks.check_pci_devices(options.pci_devices, options.shape.numa_nodes)
    except ValueError as error:
        raise LabError(str(error)) from None


def _cpus(text: str) -> tuple[int, ...]:
    if re.search(r"\d{5}", text):
        raise ValueError(f"a node has at most {MOST_CPUS} CPUs")
    return tuple(sorted(parse_list(text)))


def _site(text: str) -> str:
    if not re.fullmatch(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?(/[!-~]*)?", text):
        raise ValueError("expected a URL with no login in it, such as https://mirror.example.com/release")
    return text.rstrip("/")


def _memory(text: str) -> int:
    match = re.fullmatch(r"(\d+)(?:([MG])(?:i|iB|B)?)?", text, re.IGNORECASE)
    if not match:
        raise ValueError(f"{text!r} is not a size such as 4G or 3072M")
    mebibytes = int(match[1]) * (1 if match[2] in ("M", "m") else 1024)
    if not LEAST_MEMORY_MIB <= mebibytes <= 1024 * 1024:
        raise ValueError(f"a node needs from 1G to 1024G, not {mebibytes / 1024:g}G")
    return mebibytes


def _version(text: str, of: str = "Kubernetes") -> str:
    match = re.fullmatch(r"v?((\d+)\.(\d+)\.\d+)", text)
    if not match:
        raise ValueError(f"{text!r} is not a full version such as {Options.kubernetes}")
    if (int(match[2]), int(match[3])) < OLDEST_KUBERNETES:
        raise ValueError("the lab needs {} {}.{} or later".format(of, *OLDEST_KUBERNETES))
    return match[1]


def _path(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {Path(text).parts[0]}") from None


def _folder(text: str) -> Path:
    path = _path(text).resolve()
    if not path.is_dir():
        raise ValueError(f"{text} is not a folder")
    return path


def _registry(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+(:\d+)?(/[\w.-]+)*/?", text):
        raise ValueError(f"{text!r} is not a registry such as mirror.example.com:5000/prefix")
    return text.rstrip("/")


def _feature_gates(text: str) -> dict[str, bool]:
    gates = {}
    for item in text.split(","):
        match = re.fullmatch(r"(\w+)=(true|false)", item.strip(), re.IGNORECASE)
        if not match:
            raise ValueError(f"{item!r} is not Name=true or Name=false")
        gates[match[1]] = match[2].lower() == "true"
    return gates


def _parts(text: str) -> tuple[str, ...]:
    parts = {part.strip() for part in text.split(",")}
    if unknown := parts - catalog.OPTIONAL.keys():
        raise ValueError(f"{min(unknown)!r} is not {' or '.join(catalog.OPTIONAL)}")
    return tuple(sorted(parts))


_PARSERS: dict[str, Callable[[str], object]] = {
    "memory": _memory,
    "kubernetes": _version,
    "next_kubelet": _version,
    "binaries": _folder,
    "images": _folder,
    "registry": _registry,
    "feature_gates": _feature_gates,
    "kubelet_config": _path,
    "kubernetes_mirror": _site,
    "crio_version": lambda text: _version(text, "CRI-O"),
    "crio_mirror": _site,
    "like": lambda text: read_shape(_path(text)),
    "offline_cpus": _cpus,
    "numa_distances": checks.distances,
    "hugepages": checks.hugepages,
    "pci_devices": checks.numbers,
    "kernel_args": checks.kernel_arguments,
    "without": _parts,
}
