"""All that a run could leave behind or damage, for a comparison of before and after."""

import json
from contextlib import contextmanager

from tests.onlab.tools import kubectl, objects, on_node, until

# These come and go by themselves. Nodes are looked at more closely.
PASSING = {"events", "events.events.k8s.io", "componentstatuses", "nodes"}
NODES = ("worker-1", "worker-2")
TWO_RECONCILE_PERIODS = 20
CGROUP_FILES = """
    find /sys/fs/cgroup/kubepods* \\( -name 'cpuset.*s.effective' -o -name cpu.max \\) -exec grep -Hs . {} + || true
"""
NODE_FILES = """
    sha256sum /var/lib/kubelet/config.yaml
    stat -c '%n %a %U' /var/lib/kubelet/config.yaml
    ls -d /var/lib/nodespec* 2>/dev/null || true
"""


@contextmanager
def unchanged():
    until(lambda: len(objects("leases", "--namespace=kube-node-lease")) >= len(NODES), "a new kubelet's lease")
    before, cgroups_before = snapshot(), cgroups()
    yield
    differences = _differences(before, snapshot())
    try:  # The static policy widens a cpuset only in its next period. The none policy never.
        until(lambda: cgroups() == cgroups_before, "the same cgroups", seconds=TWO_RECONCILE_PERIODS)
    except TimeoutError:
        differences += _differences(cgroups_before, cgroups())
    assert not differences, "\n".join(differences)


def _differences(before, after):
    changed = (key for key in before | after if before.get(key) != after.get(key))
    return [f"{key}:\n  was {before.get(key)}\n  is  {after.get(key)}" for key in changed]


def cgroups():
    """The CPUs, memory nodes and quota of each running container, by the kernel."""
    found = {}
    for node in NODES:
        lines = on_node(node, CGROUP_FILES).splitlines()
        for pod in objects("pods", "-A", f"--field-selector=spec.nodeName={node},status.phase=Running"):
            for each in pod["status"]["containerStatuses"]:
                own = (line for line in lines if each["containerID"].rpartition("/")[2] in line)
                found[f"{pod['metadata']['name']} cgroup {each['name']}"] = sorted(x.rpartition("/")[2] for x in own)
    return found


def snapshot(nodes=NODES):
    kinds = set(kubectl("api-resources", "--verbs=list", "-o", "name").split()) - PASSING
    found = {}
    for obj in objects(",".join(sorted(kinds)), "--all-namespaces"):
        metadata = obj["metadata"]
        if metadata.get("namespace") == "kube-system" and obj["kind"] == "Lease":
            continue  # The control plane's own.
        name = f"{obj['kind']} {metadata.get('namespace', '')}/{metadata['name']}"
        for each in obj.get("status", {}).get("containerStatuses", []):
            found[f"{name} container {each['name']}"] = each.get("containerID")
        # A NodeResourceTopology's generation counts its updater's scans.
        generation = None if obj["kind"] == "NodeResourceTopology" else metadata.get("generation")
        found[name] = (metadata["uid"], generation, metadata.get("labels"))
    for node in objects("nodes", *nodes):
        name = node["metadata"]["name"]
        found[f"{name} labels"] = node["metadata"]["labels"]
        found[f"{name} annotations"] = node["metadata"]["annotations"]
        found[f"{name} taints"] = node["spec"].get("taints", [])
        found[f"{name} capacity"] = node["status"]["capacity"]
        found[f"{name} settings"] = json.loads(kubectl("get", "--raw", f"/api/v1/nodes/{name}/proxy/configz"))
        found[f"{name} files"] = on_node(name, NODE_FILES)
    return found
