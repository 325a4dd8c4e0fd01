"""The topology updater, and the figures that it publishes for each NUMA node."""

from collections import Counter

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.cpulist import union
from support.earlier_steps import missing_step
from support.errors import NotRun
from support.kube.requests import requested
from support.matchers import cpus
from support.subjects.devices.holdings import NodeDevices
from support.subjects.topology_updater import matchers as zones
from support.subjects.topology_updater.figures import zone_name
from support.subjects.topology_updater.observer import Zones
from support.subjects.topology_updater.updater import OwnUpdater, TopologyUpdater, Updaters
from support.vocabulary import Context, given, precondition, then
from support.workloads.containers import Workloads
from support.workloads.supplies import Devices, HugePages

precondition("a topology updater", [TopologyUpdater()])
precondition("a topology updater with no timer", [TopologyUpdater("to stop its timer", {"sleep-interval": "0"})])
precondition(
    "a topology updater that does not watch the kubelet",
    [TopologyUpdater("to keep it from watching", {"kubelet-state-dir": ""})],
)
precondition(
    'a topology updater that excludes "{resource:S}"',
    lambda resource: [TopologyUpdater("to configure it", config={"excludeList": {"*": [resource]}})],
)


@given("the updater has seen the node at rest")
def settle(context: Context) -> None:
    Zones.of(context).settle()


@then("the node's NodeResourceTopology names the kubelet's topology policy and scope")
def names_policy(context: Context) -> None:
    Zones.of(context).expect(zones.names_the_policy_of(context.world.target.kubelet.settings))


@then("it has a zone for each NUMA node, with the cost of reaching each")
def has_zones(context: Context) -> None:
    Zones.of(context).expect(zones.has_a_zone_for_each_numa_node(context.world.target.topology))


@then("each zone has the capacity of its NUMA node's CPUs")
def has_capacity(context: Context) -> None:
    Zones.of(context).expect(zones.counts_the_cpus_of(context.world.target.topology))


@then("no zone has more available than allocatable, or more allocatable than its capacity")
def is_ordered(context: Context) -> None:
    assert_that(Zones.of(context).expect(), zones.has_ordered_figures())


@then("the available CPUs of each zone are those that are neither reserved nor pinned")
def agrees_with_node(context: Context) -> None:
    Zones.of(context).expect(zones.agrees_with(context.world.target.cpus.snapshot()))


@then("the available CPUs fall by those that are pinned, in the zones where they are")
def cpus_fall(context: Context) -> None:
    workloads = Workloads.of(context)
    pinned = [each for each in workloads.containers("each container") if workloads.asked_for(each)]
    if not pinned:
        raise missing_step("run a pinned container", "a guaranteed pod runs with the fewest CPUs that can be pinned")
    for container in pinned:
        assert_that(workloads.allocation(container), cpus.is_pinned_to(workloads.asked_for(container)))
    shares = workloads.capacity.topology.share_by_numa_node(union(workloads.allocation(each).cpus for each in pinned))
    Zones.of(context).expect_fall("cpu", {zone_name(numa_node): count for numa_node, count in shares.items()})


@then("the available memory falls by the container's, in the zone where it is")
def memory_falls(context: Context) -> None:
    workloads = Workloads.of(context)
    (container,) = workloads.containers("the container")
    home = min(workloads.allocation(container).container.cgroup.memory_nodes)
    Zones.of(context).expect_fall("memory", {zone_name(home): container.request.memory})


@then("the available CPUs are as they were before")
def cpus_return(context: Context) -> None:
    Zones.of(context).expect_fall("cpu", {})


@then("a scan that has seen the pod finds no fewer CPUs available")
def nothing_falls(context: Context) -> None:
    Zones.of(context).expect_no_fall("cpu")


@then('no zone shows "{resource:S}"')
def hides_resource(context: Context, resource: str) -> None:
    Zones.of(context).expect_hidden(resource)


@then("the fingerprint is that of the pods on the node")
def follows_pods(context: Context) -> None:
    Zones.of(context).await_scan()


@given("the topology updater has started anew", needs=[OwnUpdater()])
def restart_updater(context: Context) -> None:
    observer = Zones.of(context)  # Raises if no step has asked for an updater.
    Updaters.of(context.world.run).start_anew(context.world)
    observer.expect()


@then("each zone shows the huge pages of its NUMA node, less those that containers hold")
def shows_huge_pages(context: Context) -> None:
    workloads, pages = Workloads.of(context), HugePages(context.world.candidates[0])
    if any(requested(pod, pages.resource) for pod in workloads.target.other_pods()):
        raise NotRun(f"another pod on {workloads.target.name} holds huge pages")
    held: Counter[int] = Counter()
    for container in workloads.lasting():
        home = min(workloads.allocation(container).container.cgroup.memory_nodes)
        held[home] += container.request.huge_pages.get(pages.resource, 0)
    Zones.of(context).expect(zones.shows(pages.resource, pages.by_numa_node(), held))


@then("each zone shows the devices of its NUMA node, less those that containers hold")
def shows_devices(context: Context) -> None:
    target, supply = context.world.target, Devices(context.world.candidates[0])
    devices = NodeDevices.of(target)
    ids = (it for each in target.cpus.snapshot().containers for it in devices.held_by(each).get(supply.resource, ()))
    Zones.of(context).expect(
        zones.shows(supply.resource, supply.by_numa_node(), Counter(map(devices.numa_node_of, ids)))
    )
