"""All that a run could leave behind or damage, for a comparison of before and after."""

import json

from tests.onlab.tools import kubectl, objects, on_node

# These come and go by themselves. Nodes are looked at more closely.
PASSING = {"events", "events.events.k8s.io", "componentstatuses", "nodes"}
NODE_FILES = """
    sha256sum /var/lib/kubelet/config.yaml
    stat -c '%n %a %U' /var/lib/kubelet/config.yaml
    ls -d /var/lib/nodespec* 2>/dev/null || true
"""


def snapshot(nodes=("worker-1", "worker-2")):
    kinds = set(kubectl("api-resources", "--verbs=list", "-o", "name").split()) - PASSING
    found = {}
    for obj in objects(",".join(sorted(kinds)), "--all-namespaces"):
        metadata = obj["metadata"]
        if metadata.get("namespace") == "kube-system" and obj["kind"] == "Lease":
            continue  # The control plane's own.
        name = f"{obj['kind']} {metadata.get('namespace', '')}/{metadata['name']}"
        containers = [each.get("containerID") for each in obj.get("status", {}).get("containerStatuses", [])]
        # A NodeResourceTopology's generation counts its updater's scans.
        generation = None if obj["kind"] == "NodeResourceTopology" else metadata.get("generation")
        found[name] = (metadata["uid"], generation, metadata.get("labels"), containers)
    for node in objects("nodes", *nodes):
        name = node["metadata"]["name"]
        found[f"{name} labels"] = node["metadata"]["labels"]
        found[f"{name} annotations"] = node["metadata"]["annotations"]
        found[f"{name} taints"] = node["spec"].get("taints", [])
        found[f"{name} capacity"] = node["status"]["capacity"]
        found[f"{name} settings"] = json.loads(kubectl("get", "--raw", f"/api/v1/nodes/{name}/proxy/configz"))
        found[f"{name} files"] = on_node(name, NODE_FILES)
    return found
