"""Constructed nodes behind the API server's stand-in, for tests of a whole audit that start no pod."""

from collections import Counter
from pathlib import PurePosixPath
from types import SimpleNamespace

from support.kube.kinds import POD, SCC
from support.node import inspector
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall
from support.node.tally import TALLY
from support.node.tuning import Tuning
from support.subjects.audit import reader
from tests.standin.builders import api_server


def named(name, node):
    node.object["metadata"] |= {"name": name, "labels": {"kubernetes.io/hostname": name}}
    for pod in node.pods:
        pod["spec"]["nodeName"] = name
        pod["metadata"]["name"] += "" if name == "worker-1" else f"-{name}"
    return node


def server_of(nodes):
    """A server with these nodes and their pods, on which an inspector runs at once."""
    server = api_server(*(each for node in nodes.values() for each in (node.object, *node.pods)))
    server.kinds.remove(SCC)
    server.kubelets = {name: node.running for name, node in nodes.items()}

    def start(request):
        if (request.verb, request.kind) == ("create", POD):
            status = {"name": "inspector", "state": {"running": {}}}
            request.body["status"] = {"phase": "Running", "containerStatuses": [status]}

    server.hooks.append(start)
    return server


def read_from(nodes, setattr_):
    """Have each inspector print what its node has. Returns the counts of readings and of tallies, by node."""
    readings, tallies = Counter(), Counter()

    def read(self, *probes):
        node = nodes[self.node]
        node.uptime += 1
        (tallies if probes == (TALLY,) else readings)[self.node] += 1
        return node.tally() if probes == (TALLY,) else node.printed()

    def install(self):
        node = nodes[self.node]
        return node.flags and KubeletInstall(node.unit, node.flags, PurePosixPath("/"))

    setattr_(inspector.Inspector, "read", read)
    setattr_(inspector.Inspector, "tuning", lambda self, *queries: Tuning("".join(f"asked\t{it}\n" for it in queries)))
    setattr_(inspector.Inspector, "machine", property(lambda self: nodes[self.node].printed()))
    setattr_(inspector.Inspector, "kubelet", property(install))
    setattr_(inspector.Inspector, "checkpoint_folder", DEFAULT_ROOT)
    setattr_(reader, "time", SimpleNamespace(monotonic=reader.time.monotonic, sleep=lambda seconds: None))
    return readings, tallies
