"""Decisions of real kubelets as lines of JSON, which tests/shapes/test_admission.py writes and `make unit` replays.

To record anew: python -m tests.admission.cases FOLDER_OF_THAT_TEST/*/decisions.jsonl
"""

import json
import lzma
import sys
from pathlib import Path

from nodespec.explorer.predictions import Decision
from support.kubelet.settings import KubeletSettings
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY
from support.subjects.admission.node_state import Sources

RECORDED = Path(__file__).with_name("decisions.jsonl.xz")
SETTINGS = ("cpuManagerPolicy", "topologyManager", "memoryManager", "reserved", "kubeReserved", "systemReserved")


def _pod(pod):
    spec = {key: pod["spec"][key] for key in ("resources", "overhead") if key in pod["spec"]}
    for group in pod["spec"].keys() & {"initContainers", "containers"}:
        kept = ("name", "resources", "restartPolicy")
        spec[group] = [{key: each[key] for key in kept if key in each} for each in pod["spec"][group]]
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
    return {
        "metadata": metadata,
        "spec": spec,
        "status": {key: pod["status"].get(key) for key in ("phase", "qosClass")},
    }


def line_of(decision, machine):
    """`machine` has the files that the node's topology was read from."""
    before, status = decision.before, decision.before.node["status"]
    wanted = ("_manager_state", "devices", "/uevent", "/numa_node")
    lines = (line for line in before.files.dump.splitlines() if line.partition("\t")[0].endswith(wanted))
    case = {
        "node": {"status": {key: status[key] for key in ("capacity", "allocatable")}},
        "version": before.settings.version,
        "kubelet": {key: it for key, it in before.settings.config.items() if key.startswith(SETTINGS)},
        "machine": machine.dump,
        "files": "\n".join(lines),
        "reported": {name: {each: sorted(it) for each, it in own.items()} for name, own in before.reported.items()},
        "pods": [_pod(pod) for pod in before.pods],
        "pod": _pod(decision.pod),
        "outcome": decision.outcome,
        "message": decision.pod["status"].get("message", ""),
        "grants": decision.grants,
    }
    return json.dumps(case, sort_keys=True) + "\n"


def decision_of(line):
    case = json.loads(line)
    reported = {name: {each: frozenset(it) for each, it in own.items()} for name, own in case["reported"].items()}
    settings, topology = (
        KubeletSettings(case["kubelet"], tuple(case["version"])),
        TOPOLOGY.of(NodeFiles(case["machine"])),
    )
    before = Sources(case["node"], case["pods"], settings, topology, NodeFiles(case["files"]), reported)
    return Decision(before, case["pod"], case["outcome"], case["grants"])


def recorded():
    return [decision_of(line) for line in lzma.decompress(RECORDED.read_bytes()).decode().splitlines()]


if __name__ == "__main__":
    found = [line for path in sys.argv[1:] for line in Path(path).read_text().splitlines(keepends=True)]
    RECORDED.write_bytes(lzma.compress("".join(found).encode(), preset=9))
