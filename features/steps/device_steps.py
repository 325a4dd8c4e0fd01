"""Devices from a plugin or by a claim."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.engine.needs import Consent, HostChange
from support.subjects.devices import dra, matchers
from support.subjects.devices.dra import ResourceClaims, needs_of_claim
from support.subjects.devices.holdings import holdings_of
from support.subjects.devices.needs import DevicesOnTwoNumaNodes, PluginDevices, PluginRestart
from support.subjects.devices.plugin import Plugin
from support.subjects.devices.pod_resources import PodResourcesApi
from support.vocabulary import Context, precondition, step, then, when
from support.workloads.containers import Workloads

precondition("a node with several devices on each of its two NUMA nodes", [DevicesOnTwoNumaNodes()])


@then("{who:Who} has the devices that it asked for to itself")
def has_its_devices(context: Context, who: str) -> None:
    holdings = holdings_of(Workloads.of(context), who, ask_containers=True)
    assert_that(holdings, matchers.have_their_devices_to_themselves())


@then("{who:Who} has its CPUs on the NUMA node where the kernel has its devices")
def is_beside_its_devices(context: Context, who: str) -> None:
    assert_that(holdings_of(Workloads.of(context), who), matchers.are_beside_their_devices())


@step("an idle device is unplugged", needs=[PluginDevices(), HostChange("unplugs a device")])
def unplug(context: Context) -> None:
    Plugin.of(context).unplug()


@when("the device is plugged in again")
def plug_in(context: Context) -> None:
    Plugin.of(context).plug_in()


@when("the device plugin restarts", needs=[PluginRestart(), PodResourcesApi(), Consent("restarts its device plugin")])
def restart_plugin(context: Context) -> None:
    Workloads.of(context).remember()
    Plugin.of(context).restart()


@step("the node offers one device fewer", needs=[PluginDevices()])
def offers_fewer(context: Context) -> None:
    Plugin.of(context).expect_offer(fewer=1)


@then("the node offers all of its devices again", needs=[PluginDevices()])
def offers_all(context: Context) -> None:
    Plugin.of(context).expect_offer(fewer=0)


@step("a pod runs with a claim for one device", needs=needs_of_claim(together=False))
def claim_one(context: Context) -> None:
    ResourceClaims.of(context).run_pod(1, together=False)


@step("a pod runs with a claim for two devices of one NUMA node", needs=needs_of_claim(together=True))
def claim_two(context: Context) -> None:
    ResourceClaims.of(context).run_pod(2, together=True)


@then("the claim is allocated, and prepared for the container")
def is_prepared(context: Context) -> None:
    (container,) = Workloads.of(context).containers("the container")
    ResourceClaims.of(context).expect_prepared(container)


@then("the claim is released")
def is_released(context: Context) -> None:
    ResourceClaims.of(context).expect_released()


@then("the kernel has the claim's devices on one NUMA node")
def are_together(context: Context) -> None:
    assert_that(ResourceClaims.of(context).numa_nodes(), dra.are_on_one_numa_node())
