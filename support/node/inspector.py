"""The privileged pod through which the suite reads and changes one node."""

from collections.abc import Sequence
from functools import cached_property

from support.cluster.pods import NO_REQUESTS, await_tool, container, create, describe, is_running, pod_manifest
from support.cluster.shell import Shell
from support.cluster.workspace import Workspace
from support.errors import SuiteError
from support.kube.kinds import NODE, Object
from support.kube.nodes import ready_condition
from support.node.files import NodeFiles
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall, install_in
from support.node.probe import SCRIPTS, AnyProbe, Probe
from support.node.sysfs_topology import topology_of
from support.node.tuning import SCRIPT, Tuning, arguments_for

ON_NODE = ("nsenter", "-t", "1", "-m", "--")  # Prefix that runs a command in the node's mount namespace.


TOPOLOGY = Probe(SCRIPTS / "topology.sh", topology_of)
_INSTALL = Probe(SCRIPTS / "kubelet.sh", install_in)
_RESOLVE = Probe(SCRIPTS / "resolve.sh", lambda files: files)


def _started(workspace: Workspace, pod: Object) -> Object:
    """Return the pod once it runs. Raises SuiteError if it does not, and stops waiting once its node is not Ready."""
    seen: list[Object] = []

    def runs(now: Object) -> bool:
        if not is_running(now) and now["status"] in seen:  # A watch has ended, and nothing has happened during it.
            node = workspace.cluster.get(NODE, now["spec"]["nodeName"])
            if not (node and ready_condition(node)):
                raise SuiteError(describe(now))
        seen.append(now["status"])
        return is_running(now)

    return await_tool(workspace, pod, runs)


class Inspector:
    """A privileged pod on one node, with a shell in which to run probes and commands."""

    def __init__(self, workspace: Workspace, node: str) -> None:
        """Start the pod and wait until it runs."""
        privileged = container(
            "inspector",
            workspace.settings.image,
            securityContext={"privileged": True, "runAsUser": 0},
            resources=NO_REQUESTS,
        )
        manifest = pod_manifest(
            workspace,
            "inspector",
            [privileged],
            "inspector",
            nodeName=node,
            hostPID=True,
            hostNetwork=True,
            restartPolicy="Always",
        )
        self.node = node
        self.pod = _started(workspace, create(workspace, manifest))
        self.shell = Shell(workspace.cluster, self.pod)

    @cached_property
    def machine(self) -> NodeFiles:
        """The files that show the node's topology, read once."""
        return self._run([TOPOLOGY])

    @cached_property
    def kubelet(self) -> KubeletInstall | None:
        return _INSTALL.of(self._run([_INSTALL]))

    @property
    def kubelet_root(self) -> str:
        return (self.kubelet and self.kubelet.path("root-dir")) or DEFAULT_ROOT

    @cached_property
    def checkpoint_folder(self) -> str:
        """The kubelet's root folder, with symbolic links resolved as they are on the node."""
        return self._run([_RESOLVE], self.kubelet_root)[self.kubelet_root]

    def read(self, *probes: AnyProbe) -> NodeFiles:
        """Run these probes in one exec, each of them once."""
        install = self.kubelet
        arguments = (install.path("config"), install.path("config-dir"), install.unit) if install else ()
        return self._run(probes, self.checkpoint_folder, *(each or "" for each in arguments))

    def text(self, path: str) -> str:
        """Return the text of a file on the node. Raises SuiteError if there is none."""
        return self.shell.run("cat", f"/proc/1/root/{path}")

    def tuning(self, *queries: str) -> Tuning:
        """Answer these queries in one exec. It enters the node's IPC namespace, on which some sysctls depend."""
        text = (SCRIPTS / "library.sh").read_text() + SCRIPT.read_text()
        command = ("sh", "-c", text, "probe", *arguments_for(queries))
        return Tuning(self.shell.run("nsenter", "-t", "1", "-i", "--", *command))

    def kubelet_log(self) -> str:
        """Return the last 100 lines of the kubelet's journal, or "" if it is not a systemd service."""
        if not (self.kubelet and self.kubelet.unit):
            return ""
        return self.shell.run(
            *ON_NODE, "journalctl", f"--unit={self.kubelet.unit}", "--lines=100", "--no-pager", retry_seconds=0
        )

    def _run(self, probes: Sequence[AnyProbe], *arguments: str) -> NodeFiles:
        text = (SCRIPTS / "library.sh").read_text() + "".join(probe.text for probe in dict.fromkeys(probes))
        return NodeFiles(self.shell.run("sh", "-c", text, "probe", *arguments))
