"""`clean` undoes what the first release leaves when it is killed.

format-1/ has what that release wrote while it changed a kubelet, took a CPU offline and began a reboot: the change
record, and the node's files except switch.sh, which each restart replaces. Nodes may bear these, so never change them.
"""

import json
from pathlib import Path

from support.kube.kinds import NODE, PRIORITY_CLASS
from support.run.leftovers import clean
from tests.node.machine import CONFIG, CPU, FOLDER
from tests.standin.builders import workspace_on

SAMPLE = Path(__file__).with_name("format-1")
RUN = {"nodespec.test/run": "a1b2c3"}
RECORD = {"nodespec.test/changes": (SAMPLE / "record.json").read_text().strip()}
NODE_COPY = (
    '{"name": "a", "uid": "old", "labels": {"rack": "7"}, "annotations": {"team": "ran"}, '
    '"taints": [{"key": "rack", "effect": "NoSchedule"}], "unschedulable": true, "resources": {"example.com/a": "2"}}'
)


def leave_sample(server, machine):
    """Returns the Node as it was before."""
    (before,) = server.all(NODE)
    machine.install(SAMPLE / "node")
    wants = machine.path("/etc/systemd/system/kubelet.service.wants")
    wants.mkdir()
    (wants / "nodespec-after-boot.service").symlink_to("../nodespec-after-boot.service")
    labels = RUN | {"nodespec.test/changed": "true", "feature.node.kubernetes.io/fake": "true"}
    annotations = RECORD | {"nfd.node.kubernetes.io/feature-labels": "fake"}
    taints = [*before["spec"]["taints"], {"key": "feature.node.kubernetes.io/dedicated", "effect": "NoSchedule"}]
    changes = {"metadata": {"labels": labels, "annotations": annotations}, "spec": {"taints": taints}}
    server.cluster().patch(before, changes)
    server.add(PRIORITY_CLASS.manifest("nodespec-a1b2c3", metadata={"labels": RUN}))
    return before


def test_the_kubelet_the_hardware_and_the_node_are_put_back(server, machine):
    before = leave_sample(server, machine)
    assert clean(workspace_on(server)) == []
    assert machine[CONFIG] == (SAMPLE / "node/var/lib/nodespec/original/1").read_text()
    assert (machine[f"{CPU}/cpu11/online"], machine["/sys/fs/cgroup/kubepods.slice/cpuset.cpus"]) == ("1\n", "0-11\n")
    assert "start kubelet.service" in machine["/var/systemctl.log"]
    assert (FOLDER in machine, list(machine.path("/etc/systemd/system").iterdir())) == (False, [])
    (after,) = server.all(NODE)
    after["metadata"]["resourceVersion"] = before["metadata"]["resourceVersion"]
    assert (after, server.names(PRIORITY_CLASS)) == (before, [])


def test_an_owners_later_edit_is_told_from_the_runs(server, machine):
    leave_sample(server, machine)
    machine[CONFIG] = edited = json.dumps(json.loads(machine[CONFIG]) | {"maxPods": 7})
    (problem,) = clean(workspace_on(server))
    assert f"somebody has edited {CONFIG}" in problem
    assert machine[CONFIG] == edited


def test_a_node_that_it_had_deleted_gets_back_what_the_copy_has(server):
    key = "nodespec.test/node-copy"
    metadata = {"labels": RUN | {key: "true"}, "annotations": {key: NODE_COPY}}
    server.add(PRIORITY_CLASS.manifest("nodespec-a1b2c3-1", metadata=metadata))
    assert clean(workspace_on(server)) == []
    (node,) = server.all(NODE)
    assert (node["metadata"]["labels"]["rack"], node["metadata"]["annotations"]) == ("7", {"team": "ran"})
    assert (node["spec"]["taints"][-1]["key"], node["spec"]["unschedulable"]) == ("rack", True)
    assert node["status"]["capacity"]["example.com/a"] == "2"
