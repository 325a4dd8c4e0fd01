"""What the probe of the tuning would have printed, from a copy of a node's files."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from support.bundles.tree import Tree
from support.errors import NotCaptured
from support.node.globs import CLOSED_FILES
from support.node.tuning import NET, PCI, Tuning

_MOST_IN_A_SOSREPORT = 2048  # It copies no more processes than this.
_ACS = 0x000D  # The id of that extended capability.


def tuning_in(tree: Tree, queries: Iterable[str]) -> Tuning:
    """No glob counts as asked, since a copy may lack any of its files."""
    lines: list[str] = []
    for query in queries:
        if query.startswith("/"):
            lines += _files(tree, query)
        elif query in _RECORDS:
            with suppress(NotCaptured):
                lines += [*(f"{query}\t{line}" for line in _RECORDS[query](tree)), f"asked\t{query}"]
    return Tuning("\n".join(lines))


def _files(tree: Tree, glob: str) -> Iterator[str]:
    for path in (f"/{each}" for each in tree.glob(glob)):
        if re.search(CLOSED_FILES, path):
            yield f"listed\t{path}"
        elif (tree.content(path) or b"").strip(b"\0"):  # tar finds every file of /proc empty.
            yield f"listed\t{path}"
            yield from (f"{path}\t{line}" for line in str(tree.text(path)).replace("\t", " ").split("\n"))


def _text(tree: Tree, *patterns: str) -> str:
    if not (text := tree.first_text(*patterns)):
        raise NotCaptured(patterns[0])
    return text


def _links(tree: Tree) -> list[str]:
    patterns = [f"{folder}{name}" for folder in (f"{PCI}/*", f"{NET}/*/device") for name in ("", "/driver", "/physfn")]
    paths = (path for pattern in (*patterns, f"{NET}/*") for path in tree.glob(pattern))
    return [f"/{path} {tree.link(path) or path}" for path in paths if tree.link(path) or tree.is_folder(path)]


def _firmware(tree: Tree) -> Iterator[str]:
    for name in tree.names(NET):
        text = tree.text(f"sos_commands/networking/ethtool_-i_{name}") or ""
        yield from (f"{name} {version}" for version in re.findall(r"(?m)^firmware-version: *(.*)", text))


def _acs(tree: Tree) -> Iterator[str]:
    """Only a whole configuration counts: one that was copied without privileges ends before its capabilities."""
    for address in tree.names(PCI):
        if len(config := tree.content(f"{PCI}/{address}/config") or b"") < 4096:
            continue
        at, control, seen = 256, "none", set()
        while at >= 256 and at not in seen:
            seen.add(at)
            header = int.from_bytes(config[at : at + 4], "little")
            if header & 0xFFFF == _ACS:
                control = str(int.from_bytes(config[at + 6 : at + 8], "little"))
            at = header >> 20 & 0xFFC
        yield f"{address} {control}"


def _processes(tree: Tree) -> Iterator[str]:
    """A question mark stands for what was not copied."""
    folders = tree.glob("proc/[0-9]*")
    if not {"proc/1", "proc/2"} <= set(folders) or len(folders) >= _MOST_IN_A_SOSREPORT:
        raise NotCaptured("every process")
    for folder in folders:
        name = re.match(r"Name:\t(.*)", tree.text(f"{folder}/status") or "")
        stat = (tree.text(f"{folder}/stat") or "").rpartition(") ")[2].split()
        cgroups = re.findall(r"(?m)^\d+:(?:name=systemd)?:(\S+)", tree.text(f"{folder}/cgroup") or "")
        policy, priority = (stat[38], stat[37]) if len(stat) > 38 else ("?", "?")
        if name:
            yield f"{policy} {priority} {max(cgroups, key=len, default='?')} {name[1]}"
        elif folder in ("proc/1", "proc/2"):
            raise NotCaptured("the processes' names")


def _irqbalance(tree: Tree) -> list[str]:
    text = _text(tree, "etc/sysconfig/irqbalance", "etc/default/irqbalance")
    return [" ".join(re.findall(r"(?m)^\s*(IRQBALANCE_BANNED_CPU(?:S|LIST)=\S*)", re.sub("[\"']", "", text)))]


_RECORDS: dict[str, Callable[[Tree], Iterable[str]]] = {
    "links": _links,
    "queues": lambda tree: [f"/{path}" for path in tree.glob(f"{NET}/*/queues/[rt]x-*")],
    "firmware": _firmware,
    "acs": _acs,
    "processes": _processes,
    "irqbalance": _irqbalance,
    "microcode": lambda tree: dict.fromkeys(re.findall(r"(?m)^microcode\s*: (\S+)", _text(tree, "proc/cpuinfo"))),
    "tuned": lambda tree: _text(tree, "etc/tuned/active_profile").split("\n")[:1],
}
