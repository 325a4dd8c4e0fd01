import pytest

from support.kube.nodes import hardware_of, kind_of_node, ready_condition, taint_text, taints_of


def node(labels=None, taints=None, **status):
    return {"metadata": {"name": "worker-1", "labels": labels}, "spec": {"taints": taints}, "status": status}


@pytest.mark.parametrize(("status", "ready"), [("True", True), ("False", False), ("Unknown", False)])
def test_only_the_ready_condition_makes_a_node_ready(status, ready):
    conditions = [{"type": "DiskPressure", "status": "True"}, {"type": "Ready", "status": status}]
    assert ready_condition(node(conditions=conditions)) == (conditions[1] if ready else None)


def test_a_node_that_has_not_reported_yet():
    assert (ready_condition(node()), taints_of(node()), hardware_of(node())) == (None, [], {"memory": "0 GiB"})


def test_taints_read_as_kubectl_writes_them_without_those_of_a_restart():
    taints = [
        {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"},
        {"key": "dedicated", "value": "ran", "effect": "NoExecute"},
        {"key": "gpu", "effect": "NoSchedule"},
    ]
    assert list(map(taint_text, taints_of(node(taints=taints)))) == ["dedicated=ran:NoExecute", "gpu:NoSchedule"]


@pytest.mark.parametrize("memory", ["16252928Ki", "16777216Ki"])
def test_a_little_more_memory_makes_no_other_kind_of_node(memory):
    info = {"kubeletVersion": "v1.34.3", "containerRuntimeVersion": "containerd://2.1.4", "architecture": "arm64"}
    found = node({"node.kubernetes.io/instance-type": "m7g"}, nodeInfo=info, capacity={"cpu": "4", "memory": memory})
    assert kind_of_node(found) == "kubelet v1.34.3, containerd://2.1.4, m7g, 4 arm64 CPUs, 16 GiB"
