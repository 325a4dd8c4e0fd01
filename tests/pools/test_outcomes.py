"""What the steps about a workload's results refuse before a run, and whose containers `it` is."""

from types import SimpleNamespace

import pytest

from support.errors import BadInput
from support.kube.kinds import POD
from support.workloads.containers import Workload, Workloads
from support.workloads.manifest.rejection import is_rejected, rejection_of
from support.workloads.manifest.timed import Lasts, needs_of_completion
from support.workloads.outcomes import Outcomes
from support.workloads.users_pod import request_of
from tests.onlab.runs import ROOT
from tests.pools.test_lifetime import APP, READY, Scene, exited, status

JOB = (ROOT / "examples/telco/oslat.yaml").read_text()


def test_a_deployment_cannot_run_to_completion():
    with pytest.raises(BadInput, match=r"du.yaml:\d+: Deployment du restarts whenever it ends"):
        needs_of_completion(ROOT / "examples/telco/du.yaml", None)


@pytest.mark.parametrize(("own", "stated", "seconds"), [("", None, None), (7, None, 7), (7, 60, 60)])
def test_the_steps_deadline_comes_before_the_jobs(write, own, stated, seconds):
    path = write(JOB.replace("\nspec:", f"\nspec:\n  activeDeadlineSeconds: {own}") if own else JOB)
    assert [each.seconds for each in needs_of_completion(path, stated) if isinstance(each, Lasts)] == [seconds]


def test_it_is_each_of_the_pods_that_already_run(write):
    scene = Scene(write)
    for name, now in (("a", status(exited(1), phase="Failed")), ("b", READY)):
        manifest = POD.manifest(name, metadata={"namespace": "ran"}, spec={"containers": [APP], "nodeName": "a"})
        pod = scene.server.add(manifest | {"status": now})
        Workloads.of(scene.world).add(Workload(request_of(pod, must_run=False), pod, ours=False))
    found = Outcomes.of(SimpleNamespace(world=scene.world)).containers("")
    assert [each.name for each in found] == ["ran/a/app", "ran/b/app"]


@pytest.mark.parametrize(
    ("message", "rejection"),
    [
        (
            "0/3 nodes are available: 1 Insufficient hugepages-2Mi. preemption: not eligible",
            "Insufficient hugepages-2Mi",
        ),
        ("0/3 nodes are available: 1 node(s) had untolerated taint, 2 didn't match Pod's node affinity", None),
        ("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims", None),
    ],
)
def test_only_a_lack_of_room_is_the_schedulers_rejection(message, rejection):
    conditions = [{"type": "PodScheduled", "status": "False", "message": message}]
    assert rejection_of({"spec": {}, "status": {"phase": "Pending", "conditions": conditions}}) == rejection


@pytest.mark.parametrize(
    ("reason", "named", "passes"),
    [
        ("SMTAlignmentError", "", True),
        ("OutOfhugepages-2Mi", "", True),
        ("Evicted", "", False),
        ("NodeShutdown", "", False),
        ("Evicted", "SMTAlignmentError", False),
        ("SysctlForbidden", "SysctlForbidden", True),
    ],
)
def test_a_pod_that_ends_for_another_reason_is_not_rejected(reason, named, passes):
    pod = {"metadata": {"name": "big"}, "spec": {}, "status": {"phase": "Failed", "reason": reason}}
    assert is_rejected("Pod big", named, "worker-1").matches(pod) == passes
