"""What is already on the nodes."""

from hamcrest import assert_that

from support.checks import checkpoints, cpu_contention, kubelet_files, locality, pinning, readmission
from support.cluster.permissions import permit
from support.engine.needs import EVERY_NODE, Condition, Permission
from support.kubelet.settings import QUOTA_GATE, WHOLE_CORES
from support.subjects.audit import matchers as audit
from support.subjects.audit.assertion import assert_of_nodes, assert_of_pinned
from support.subjects.audit.needs import (
    ContainersWithWholeCpus,
    InstalledUpdater,
    InstalledWorker,
    OtherPeoplesPinnedPods,
    OtherPeoplesPods,
    OwnKubelet,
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
precondition("pods already run on them", [OtherPeoplesPods()])
precondition(
    "their kubelets already exempt pinned pods from CPU quotas",
    [
        Condition(
            f"does not have {QUOTA_GATE} on",
            lambda candidate: candidate.settings.exempts_pinned_from_quota,
            inherent=True,
        )
    ],
)
precondition(
    "their kubelets already hand out only whole cores",
    [
        Condition(
            f"does not have {WHOLE_CORES} on",
            lambda candidate: WHOLE_CORES in candidate.settings.options,
            inherent=True,
        )
    ],
)


@then("no pinned CPU is shared, reserved or offline")
def pinned_cpus_are_exclusive(context: Context) -> None:
    assert_of_pinned(context.world, audit.have_their_cpus_to_themselves())


@then("the kernel agrees with the kubelet's checkpoint")
def agrees_with_checkpoint(context: Context) -> None:
    assert_of_pinned(context.world, audit.agree_with_the_checkpoint())


@then("each pinned container has as many CPUs as it was allocated")
def pinned_have_their_count(context: Context) -> None:
    assert_of_pinned(context.world, audit.have_as_many_cpus_as_allocated())


@then("each container with whole CPUs and requests equal to its limits is pinned")
def whole_cpus_are_pinned(context: Context) -> None:
    assert_of_nodes(context.world, pinning.are_pinned())


@then("each pinned container's memory, huge pages and devices are beside its CPUs, wherever that is promised")
def pinned_are_local(context: Context) -> None:
    unpromised = "no node's topology and memory policies promise it. The report's notes give the share of remote pages"
    assert_of_pinned(context.world, locality.have_local_memory_and_devices(), unpromised)


@then("no pinned container is squeezed onto a part of its CPUs")
def pinned_are_not_squeezed(context: Context) -> None:
    assert_of_pinned(context.world, cpu_contention.can_use_all_their_cpus())


@then("the kubelet's files say what it runs with, and have no unknown key")
def files_say_what_runs(context: Context) -> None:
    assert_of_nodes(context.world, kubelet_files.say_what_runs())


@then("each checkpoint fits the machine as it is now, and the settings on disk")
def checkpoints_fit(context: Context) -> None:
    assert_of_nodes(context.world, checkpoints.fit_the_machine())


@then("a restarted kubelet would admit each running pod again")
def pods_would_be_admitted(context: Context) -> None:
    assert_of_nodes(context.world, readmission.would_be_admitted_again())


@then("no pinned container has a CPU quota, nor has its pod")
def pinned_have_no_quota(context: Context) -> None:
    assert_of_pinned(context.world, audit.have_no_quota())


@then("no pinned container splits a core")
def pinned_have_whole_cores(context: Context) -> None:
    assert_of_pinned(context.world, audit.have_whole_cores())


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
