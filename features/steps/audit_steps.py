"""What is already on the nodes, and who else may run on their pinned CPUs."""

from typing import Any

from hamcrest import assert_that

from support.checks.base import Check
from support.checks.quota import NO_QUOTA
from support.checks.registry import CHECKS
from support.checks.whole_cores import WHOLE_CORES_ONLY
from support.cluster.permissions import permit
from support.engine.needs import EVERY_NODE, Permission
from support.kubelet.settings import QUOTA_GATE, WHOLE_CORES
from support.subjects.audit.assertion import assert_of_nodes
from support.subjects.audit.needs import (
    ContainersWithWholeCpus,
    InstalledUpdater,
    InstalledWorker,
    Isolated,
    IsolatingArguments,
    OtherPeoplesPinnedPods,
    OtherPeoplesPods,
    OwnKubelet,
    applicable,
)
from support.subjects.nfd.disputes import Published, agree_with_each_other
from support.subjects.nfd.kinds import NODE_FEATURE
from support.subjects.topology_updater import matchers as zones
from support.subjects.topology_updater.observer import Zones
from support.vocabulary import Context, precondition, then

precondition("the nodes that an installed NFD labels", [EVERY_NODE, InstalledWorker()])
precondition("the nodes that an installed topology updater describes", [EVERY_NODE, InstalledUpdater()])
precondition("the nodes on which pinned pods already run", [EVERY_NODE, OtherPeoplesPinnedPods()])
precondition("the nodes on which containers already ask for whole CPUs", [EVERY_NODE, ContainersWithWholeCpus()])
precondition("the nodes with their own kubelet settings", [EVERY_NODE, OwnKubelet()])
precondition("the nodes on which pods already run", [EVERY_NODE, OtherPeoplesPods()])
precondition("pods already run on them", [OtherPeoplesPods()])
precondition("the nodes whose owner promises isolation", [EVERY_NODE, Isolated()])
precondition("their kernels have isolcpus, nohz_full or rcu_nocbs", [IsolatingArguments()])
precondition("their kubelets already exempt pinned pods from CPU quotas", [applicable(NO_QUOTA, QUOTA_GATE)])
precondition("their kubelets already hand out only whole cores", [applicable(WHOLE_CORES_ONLY, WHOLE_CORES)])


def define_step_of(check: Check[Any]) -> None:
    if check.then:
        then(check.then)(lambda context: assert_of_nodes(context.world, check))


for each in CHECKS:
    define_step_of(each)


@then("each node's NodeResourceTopology agrees with its hardware and its running pods")
def zones_are_true(context: Context) -> None:
    for target in context.world.targets:
        target.cpus.settle()
        for matcher in (
            zones.has_a_zone_for_each_numa_node(target.topology),
            zones.counts_the_cpus_of(target.topology),
            zones.agrees_with(target.cpus.snapshot()),
        ):
            Zones.of(context).expect(matcher, target)


@then(
    "no two NodeFeatures of a node disagree about a label",
    needs=[Permission(permit(NODE_FEATURE.group, NODE_FEATURE.plural, "list"))],
)
def features_agree(context: Context) -> None:
    published = [Published.of(context.world.cluster, target.node) for target in context.world.targets]
    assert_that(published, agree_with_each_other())
