import pytest

from support.catalog import known_faults
from support.engine.known_faults import judge, kubelet_release
from support.report.model import FindingRecord, Result, StepRecord

STEP = "the pod still runs in the same container"
MESSAGE = "but: pod a on n1 is Failed; SMTAlignmentError: no"


def judged(kubelet="v1.34.3", behaviour="CPU-22", step=STEP, reason=MESSAGE, outcome="failed", kinds=None):
    findings = [
        FindingRecord(kind=kind, text=reason) for kind in (["pod-rejected"] if kinds is None else kinds) if reason
    ]
    steps = [StepRecord(keyword="Then", text=step, status=outcome)]
    result = Result(id=behaviour, case="1", name="", outcome=outcome, reason=reason, steps=steps, findings=findings)
    judge(result, {"kubelet": kubelet}, known=known_faults())
    return result


@pytest.mark.parametrize(
    "version",
    [
        *("v1.34.3", "v1.36.9", "v1.33.1-eks-7308294", "v1.33.5-gke.1080000", "v1.34.1+k3s1", "v1.34.1-aliyun.1"),
        *("v1.34.1-tke.3", "v1.34.1-vke.7", "v1.34.1+vmware.1-fips", "v1.31.4-r0-31.0.12"),
    ],
)
def test_the_listed_failure_on_an_affected_release_is_a_known_fault(version):
    result = judged(version)
    assert result.outcome == "known-fault"
    assert "issues/129078" in result.reason
    assert MESSAGE in result.reason


@pytest.mark.parametrize(
    "difference",
    [
        {"kubelet": "v1.37.0"},
        {"kubelet": "v1.34.3-dirty"},
        {"kubelet": "v1.34.3-12+0123456789abcd"},
        {"kubelet": "v1.35.0-alpha.1"},
        {"kubelet": "v0.0.0-master+$Format:%H$"},
        {"step": "a guaranteed pod runs with 2 CPUs"},
        {"reason": "but: pod a on n1 is Failed; Evicted"},
        {"behaviour": "CPU-21"},
        {"kubelet": "v1.35.0-rc.0"},
        {"kubelet": "v1.34.1-tke.3-dirty"},
        {"kinds": []},
        {"kinds": ["other"]},
    ],
    ids=str,
)
def test_any_other_failure_stays_one(difference):
    result = judged(**difference)
    assert (result.outcome, result.reason) == ("failed", difference.get("reason", MESSAGE))


@pytest.mark.parametrize(
    ("behaviour", "step", "explained", "other"),
    [
        ("CPU-24", "may run on every CPU that is not pinned", "lost-init-cpus", "lost-cpus"),
        ("CPU-25", "either rejected or has what it asked for", "overlap-from-empty-pool", "pinned-overlap"),
    ],
)
def test_a_known_fault_must_explain_every_finding(behaviour, step, explained, other):
    assert judged(behaviour=behaviour, step=step, kinds=[explained] * 2).outcome == "known-fault"
    result = judged(behaviour=behaviour, step=step, kinds=[explained, other])
    assert result.outcome == "failed"
    assert result.reason.endswith("This explains only part of the failure.")


def test_a_pass_is_reported_so_that_the_entry_can_go():
    result = judged(outcome="passed", reason=None)
    assert result.outcome == "passed"
    assert "its entry in known_faults.yaml can go" in result.notes[0]


def test_a_fault_with_a_released_fix_fails_with_a_hint():
    result = judged(
        "v1.31.4", "CPU-12", "the container has no CPU quota", "has a quota of 100000 µs", kinds=["wrong-quota"]
    )
    assert result.outcome == "failed"
    assert result.reason.endswith("issues/70585; fixed in kubelet 1.33.0)")


def test_a_node_can_say_that_its_kubelet_is_no_release():
    node = {"metadata": {}, "status": {"nodeInfo": {"kubeletVersion": "v1.34.3"}}}
    assert kubelet_release(node) == {"kubelet": "v1.34.3"}
    assert kubelet_release(node | {"metadata": {"labels": {"nodespec.test/own-build": "true"}}}) == {}


@pytest.mark.parametrize(
    ("behaviour", "in_1_38"), [("CPU-28", False), ("CPU-35", False), ("CPU-39", False), ("CPU-40", True)]
)
def test_which_faults_1_38_has_left(behaviour, in_1_38):
    (fault,) = (each for each in known_faults() if each.behaviour == behaviour)
    assert [fault.affects({"kubelet": version}) for version in ("v1.37.2", "v1.38.0")] == [True, in_1_38]
