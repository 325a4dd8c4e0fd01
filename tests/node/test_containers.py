import json
from types import SimpleNamespace

import pytest

from support.node.containers import asks_for_pinning, running_containers, unexamined_of
from support.node.cpus import checked_assignments
from support.node.kubelet_control import pinned_pods
from tests.node.readings import constructed, constructed_process, constructed_v2, recorded

ID = "c0" * 32
CGROUP = f"/kubepods/pod1/{ID}"
FILES = constructed(constructed_process(7, f"0::{CGROUP}", "2-3") | constructed_v2(CGROUP, cpus="2-3"))

HIDDEN = "no process on the node is under its id: it has just exited, or is in a sandbox such as Kata or gVisor"


def pod(cpu="2", qos="Guaranteed", annotations=None, **spec):
    """Of its three containers one has ended, one runs and one has not started."""
    app = {"name": "app", "resources": {"requests": {"cpu": cpu}}}
    return {
        "metadata": {"namespace": "shop", "name": "db", "uid": "uid-1", "annotations": annotations},
        "spec": {"initContainers": [{"name": "init"}], "containers": [app, {"name": "late"}], **spec},
        "status": {
            "qosClass": qos,
            "initContainerStatuses": [{"name": "init", "containerID": f"containerd://{'e1' * 32}"}],
            "containerStatuses": [{"name": "app", "containerID": f"containerd://{ID}"}, {"name": "late"}],
        },
    }


def test_the_recorded_lab_node_has_pinned_nothing():
    assert checked_assignments("n", recorded("lab-containers"), "/var/lib/kubelet", static=True) == ({}, None)


def test_the_kubelets_record_is_under_its_own_root():
    state = {"policyName": "static", "defaultCpuSet": "0-1", "entries": {"uid-1": {"app": "2-3", "side": "5"}}}
    files = constructed({"/data/kubelet/cpu_manager_state": json.dumps(state)})
    pinned = {"uid-1": {"app": {2, 3}, "side": {5}}}
    assert checked_assignments("n", files, "/data/kubelet", static=True) == (pinned, None)
    assert checked_assignments("n", files, "/var/lib/kubelet", static=False) == ({}, None)


@pytest.mark.parametrize(
    ("asking", "pinned"),
    [
        (pod("2"), True),
        (pod("2000m"), True),
        (pod("1500m"), False),
        (pod("0"), False),
        (pod("2", "Burstable"), False),
        (pod("2", resources={"limits": {"cpu": "2"}}), False),
    ],
)
def test_only_whole_cpus_in_a_guaranteed_pod_are_pinned(asking, pinned):
    assert asks_for_pinning(asking, asking["spec"]["containers"][0]) == pinned


def test_only_running_containers_are_tenants():
    (found,) = running_containers([pod()], FILES, {"uid-1": {"app": {4}}}, static=True, ours=lambda _: False)
    assert (found.name, found.pinned, found.ours) == ("shop/db/app", True, False)
    assert (found.cgroup.cpus, found.checkpointed) == ({2, 3}, {4})


def test_nothing_is_pinned_without_the_static_policy():
    (found,) = running_containers([pod()], FILES, {}, static=False, ours=lambda _: True)
    assert (found.name, found.pinned, found.ours, found.checkpointed) == ("db/app", False, True, None)


def test_a_static_pod_is_on_record_under_its_hash():
    mirror = pod(annotations={"kubernetes.io/config.mirror": "hash-1"})
    (found,) = running_containers([mirror], FILES, {"hash-1": {"app": {2, 3}}}, static=True, ours=lambda _: False)
    assert found.checkpointed == {2, 3}


def resized(spec, allocated, **status):
    found = pod(spec)
    found["status"]["containerStatuses"][0] |= status or {"resources": {"requests": {"cpu": allocated}}}
    return found


@pytest.mark.parametrize(
    ("refused", "pinned"),
    [
        (resized("1500m", "2"), True),
        (resized("1", "500m"), False),
        (resized("1500m", None, allocatedResources={"cpu": "2"}), True),
    ],
)
def test_what_is_allocated_counts_and_not_a_refused_resize(refused, pinned):
    (found,) = running_containers([refused], FILES, {}, static=True, ours=lambda _: False)
    assert (found.pinned, bool(pinned_pods([refused]))) == (pinned, pinned)


def test_a_container_in_the_checkpoint_is_pinned_whatever_its_pod_says():
    (found,) = running_containers([pod("1500m")], FILES, {"uid-1": {"app": {2, 3}}}, static=True, ours=lambda _: False)
    assert found.pinned


def test_the_static_memory_manager_pins_any_guaranteed_pod():
    assert (pinned_pods([pod("500m")]), pinned_pods([pod("500m")], static_memory=True)) == ([], ["shop/db"])


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"running": {}}, HIDDEN),
        ({"waiting": {"reason": "CrashLoopBackOff"}}, "it is not running (CrashLoopBackOff)"),
        ({"terminated": {"exitCode": 0, "reason": "Completed"}}, "it is not running (Completed)"),
    ],
)
def test_a_container_that_shows_no_process_is_named_unless_its_job_is_done(state, reason):
    unseen = pod(restartPolicy="Always")
    unseen["status"]["initContainerStatuses"][0]["state"] = {"terminated": {"exitCode": 0}}
    unseen["status"]["containerStatuses"][0]["state"] = state
    found = [(each.name, each.reason, each.pinned) for each in unexamined_of([unseen], [], True, lambda _: False)]
    assert found == [("shop/db/app", reason, True), ("shop/db/late", "it is not running", False)]


@pytest.mark.parametrize(
    ("own", "seen", "reason"),
    [(None, None, "it has just exited"), ("nvidia", "nvidia", "it has just exited"), ("kata", None, HIDDEN)],
)
def test_a_container_without_a_process_has_exited_unless_its_runtime_may_hide_it(own, seen, reason):
    unseen, other = pod(runtimeClassName=own), pod(runtimeClassName=seen)
    other["metadata"]["name"] = "other"
    unseen["status"]["containerStatuses"][0]["state"] = {"running": {}}
    running = [SimpleNamespace(name="shop/other/app")]
    found = {each.name: each for each in unexamined_of([unseen, other], running, True, lambda _: False)}
    assert (found["shop/db/app"].reason, found["shop/db/app"].running) == (reason, reason == HIDDEN)
