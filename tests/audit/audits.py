"""The audit's own scenarios, run in this process."""

from support.engine.executor import Executor
from support.engine.needs import BUNDLED
from support.engine.scenario import Scenario, Step
from support.vocabulary import bound
from tests.audit.nodes import Node
from tests.engine.specification import scenarios

QUICK = {"cpuManagerReconcilePeriod": "40ms"}  # The pause between two readings is a quarter of it.


def damaged():
    node = Node(**QUICK)
    node.cgroup_file(node.pod("db", "4-5"), "cpu.max", "1000 100000")
    node.pod("web", cpus="0-1,4-11")["spec"]["nodeSelector"] = {"pool": "gone"}
    node.thread("ptp4l", "3", "/system.slice/ptp.service", policy=1, ran=0.3)
    node.interrupt(30, "eth0-rx-1", "2")
    node.receive_queue("eth1", 0, "004")
    node.on_disk(maxPods=9)
    return node


def audit(run):
    """Return each result by its id and case. Those about NFD are left out."""
    executor, results = Executor(run), {}
    for name, each in scenarios().items():
        if "audit" in each.effective_tags and not name.startswith("AUDIT-03"):
            steps = [Step("Given", "it is bundled", lambda world: None, [BUNDLED]), *map(bound, each.all_steps)]
            results[name] = executor.execute(Scenario(name, each.name, steps))
    return results


def findings(results):
    return sorted((case, each.text) for case, result in results.items() for each in result.findings)
