"""Checks that no container was throttled between two readings."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, cause, victim_names
from support.cpu.cpulist import counted
from support.node.reading import Reading


def throttled_in_sample(node: Reading) -> dict[str, int]:
    """Return in how many periods each container has been throttled since the reading before, if in any."""
    before = {each.id: each.cgroup.throttled_periods for each in node.before.containers} if node.before else {}
    periods = {
        each.name: each.cgroup.throttled_periods - before[each.id] for each in node.containers if each.id in before
    }
    return {name: count for name, count in periods.items() if count > 0}


def _throttled(node: Reading) -> Iterator[Cause]:
    periods = throttled_in_sample(node)
    for each in node.containers:
        if node.sample and each.name in periods and (each.pinned or node.only_pod) and node.concerns(each.pod_uid):
            evidence = f"was throttled in {counted(periods[each.name], 'period')} during {node.sample.seconds:.1f} s"
            remedy = "raise or remove its CPU limit. From 1.33 on, a kubelet gives a new pinned pod no quota"
            yield cause(node, "throttled", each.name, [each.name], evidence, remedy)


NOT_THROTTLED = Check(
    id="AUDIT-02",
    expected="containers that are not throttled",
    kinds={"throttled": 50},
    observe=_throttled,
    examines=victim_names,
    about="pods",
    sampled=True,
)
