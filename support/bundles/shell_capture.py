"""A capture that a script takes from a root shell, on a node with no kubelet or API server."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from support.bundles import capture
from support.bundles.capture import CAPTURED_PROBES
from support.bundles.holders import ContainerName, PodProcess, container_id_in
from support.bundles.identity import node_from_files, node_name
from support.bundles.kubelet import KNOWN_KEYS, BundleSettings, config_of, no_config
from support.bundles.podless_node import Evidence, PodlessNode
from support.bundles.printout import ONLY_ON_THE_NODE, Printout
from support.bundles.tree import Tree
from support.errors import NotCaptured
from support.flags import flags_in
from support.kubelet.table import SETTINGS
from support.node import tuning
from support.node.files import NodeFiles
from support.node.mounts import MOUNTS
from support.node.owners import pod_uid_in
from support.node.parts import Part
from support.node.probe import SCRIPTS, AnyProbe
from support.node.tally import TALLY
from support.node.threads import THREADS
from support.node.tuning import Tuning
from support.redaction import SECRET_WORDS

INDEX = "nodespec-shell-capture.json"
_TEMPLATE = Path(__file__).with_name("shell_capture.sh")


def script(seconds: float, parts: int) -> str:
    """Return the script, which needs only a POSIX shell, awk, tar and gzip. Its sample has so many parts."""
    probes = list(dict.fromkeys(CAPTURED_PROBES))
    flags = [*(row.flag for row in SETTINGS), *KNOWN_KEYS, "config", "config-dir", "root-dir"]
    values = {
        "index": INDEX,
        "format": capture.FORMAT,
        "parts": parts,
        "pause": max(round(seconds / parts), 1),
        "probes": " ".join(probe.name for probe in probes),
        "keys": " ".join(["kind", "apiVersion", *KNOWN_KEYS]),
        "flags": " ".join(sorted({flag.replace("-", "").lower() for flag in flags})),
        "secret_words": SECRET_WORDS,
    }
    functions = {
        "print_reading": "".join(probe.text for probe in probes),
        "print_tally": TALLY.text,
        "print_tuning": f"set -- {shlex.join(tuning.arguments_for(tuning.CAPTURED))}\n{tuning.SCRIPT.read_text()}",
        "print_kubelet": (SCRIPTS / "kubelet.sh").read_text(),
    }
    head, _, body = _TEMPLATE.read_text().partition("\n\n")
    return "\n".join(
        [
            f"{head}\n",
            *(f"{name}={shlex.quote(str(value))}" for name, value in values.items()),
            "started_in=$PWD",
            '[ "$(id -u)" = 0 ] || { echo "Run this as root." >&2; exit 2; }\n',
            (SCRIPTS / "library.sh").read_text(),
            *(f"{name}() (\n{text})\n" for name, text in functions.items()),
            body,
        ]
    )


class ShellNode(PodlessNode):
    """It has all that the probes print, and of the kubelet's settings those that the checks use."""

    def __init__(self, tree: Tree) -> None:
        capture.require_format(tree, INDEX)
        self._tree: Callable[[], Tree] = lambda: tree.under("")
        self._probes = (tree.text("probes") or "").split()
        super().__init__(node_from_files(node_name(tree.first_text("hostname")), tree))

    def text(self, path: str) -> str:
        raise NotCaptured(f"/{path.lstrip('/')}")

    def tuning(self, *queries: str) -> Tuning:
        return Tuning(self._tree().text("tuning") or "")

    def gather(self) -> Evidence:
        tree = self._tree()
        if not (dump := tree.text("reading")):
            raise NotCaptured("its reading")
        files = NodeFiles(dump)
        printout = Printout({path: files[path] for path in files.paths}, lacks={Part.NODE})
        printout.texts["/proc/cmdline"] = " ".join(files.words("/proc/cmdline"))
        paths = (tree.text("kubelet/files") or "").splitlines()
        contents = {path: tree.content(f"kubelet/file-{number}") for number, path in enumerate(paths, 1)}
        flags = flags_in((tree.text("kubelet/flags") or "").splitlines())
        threads = THREADS.of(files)
        by_age = sorted(threads.threads, key=lambda each: each.started)
        processes = (PodProcess(threads.cgroups[each.pid], each.name) for each in by_age if each.pid == each.tid)
        tallies = sorted(tree.glob("tally-*"), key=lambda name: int(name.partition("-")[2]))
        return Evidence(
            printout,
            BundleSettings.of(self.node, config_of(contents, flags) if contents else no_config()),
            tree.first_text("kubelet/root"),
            [each for each in processes if pod_uid_in(each.cgroup)],
            dict(_names(files, tree.first_text("pods"))),
            tallies=tuple(NodeFiles(tree.text(name) or "") for name in tallies),
        )

    def print_other(self, probes: Sequence[AnyProbe]) -> Printout:
        return Printout(unparsed={each.parse: ONLY_ON_THE_NODE for each in probes if each.name not in self._probes})


def _names(files: NodeFiles, log_folders: str) -> Iterator[tuple[str, ContainerName]]:
    """Yield each container's id and name. The kubelet names the folder of a pod's logs NAMESPACE_NAME_UID."""
    pods = {uid: f"{space}/{name}" for space, name, uid in re.findall(r"(?m)^([^_\n]+)_([^_\n]+)_(.+)$", log_folders)}
    cgroups = THREADS.of(files).cgroups
    for pid, (uid, container) in MOUNTS.of(files).items():
        if pod_uid_in(cgroup := cgroups.get(pid, "")) == uid:
            yield container_id_in(cgroup), ContainerName(pods.get(uid, f"pod/{uid}"), container)
