"""What releases after 1.34 refuse of a host. Their kubelet has found the settings themselves valid."""

import pytest

from support.checks.forecast import forecast_of
from support.checks.next_start import Answer, Proposal
from tests.audit.nodes import Node


def forecast(node, minor, settings=()):
    proposal = Proposal(dict(settings), (1, minor, 0), lambda minor, *_: Answer(f"v1.{minor}.0", None))
    found = forecast_of(node.reading(), proposal)
    return found.verdict, " ".join(found.reasons)


@pytest.mark.parametrize(
    ("cgroups", "minor", "settings", "is_refused"),
    [("1", 35, {}, True), ("1", 34, {}, False), ("2", 35, {}, False), ("1", 35, {"failCgroupV1": False}, False)],
)
def test_from_1_35_cgroup_v1_is_refused_by_default(cgroups, minor, settings, is_refused):
    node = Node(failCgroupV1=False)
    node.on_disk(failCgroupV1=None)
    node.files["start-cgroups"] = cgroups
    verdict, reasons = forecast(node, minor, settings)
    assert (verdict == "will-not-start") == ("has cgroup v1" in reasons) == is_refused


@pytest.mark.parametrize(
    ("runtime", "minor", "is_named"),
    [
        ("containerd://1.7.28", 38, True),
        ("containerd://1.7.28", 37, False),
        ("containerd://2.1.4", 38, False),
        ("cri-o://1.37.0", 38, False),
    ],
)
def test_containerd_1_stands_in_the_way_of_1_38(runtime, minor, is_named):
    """That is only planned, and has been put off twice. So it is no `will-not-start`."""
    node = Node(version="v1.37.0")
    node.object["status"]["nodeInfo"]["containerRuntimeVersion"] = runtime
    verdict, reasons = forecast(node, minor)
    assert (verdict, "refuse containerd 1" in reasons) == ("unknown" if minor == 38 else "safe", is_named)
