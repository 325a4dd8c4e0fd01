"""All that a run could leave behind or damage, for a comparison of before and after."""

import json
from contextlib import contextmanager

from tests.onlab.tools import kubectl, objects, on_node

# These come and go by themselves. Nodes are looked at more closely.
PASSING = {"events", "events.events.k8s.io", "componentstatuses", "nodes"}
NODE_FILES = """
    sha256sum /var/lib/kubelet/config.yaml
    stat -c '%n %a %U' /var/lib/kubelet/config.yaml
    ls -d /var/lib/nodespec* 2>/dev/null || true
"""


@contextmanager
def unchanged():
    """Yields a set, which takes the names of containers that the test itself causes to restart."""
    before, restarted = snapshot(), set()
    yield restarted
    after = snapshot()
    differences = [
        f"{key}:\n  was {before.get(key)}\n  is  {after.get(key)}"
        for key in before | after
        if before.get(key) != after.get(key) and key.partition(" container ")[2] not in restarted
    ]
    assert not differences, "\n".join(differences)


def snapshot(nodes=("worker-1", "worker-2")):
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
