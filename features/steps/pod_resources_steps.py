"""What the kubelet's pod-resources API tells monitoring agents and the topology updater."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.cpulist import Cpus
from support.kube.kinds import name_of
from support.subjects.devices import pod_resources_matchers as matchers
from support.subjects.devices.holdings import NodeDevices
from support.subjects.devices.pod_resources import Allocatable, ListedPod, Listing, PodResourcesApi, ask
from support.vocabulary import Context, parameter_type, then
from support.workloads import supplies
from support.workloads.containers import Workloads

parameter_type("Method", "List|Get")


@then("the pod-resources API's {method:Method} agrees with the kernel on every container", needs=[PodResourcesApi()])
def lists_truly(context: Context, method: str) -> None:
    workloads = Workloads.of(context)
    devices = NodeDevices.of(workloads.target)
    for container in workloads.lasting():
        pod = container.workload.pod
        question = bytes(ListedPod(name_of(pod), pod["metadata"]["namespace"])) if method == "Get" else b""
        true = matchers.held_by(workloads, container, devices)
        answer = ask(workloads.target, method, Listing, question)
        listed = [each for one in answer.pods for inner in one.containers for each in inner.devices]
        matchers.leave_out_places(context.world, listed, true)
        assert_that(answer, matchers.lists(method, container, true))


@then("the pod-resources API gives as allocatable what the node has and does not reserve", needs=[PodResourcesApi()])
def allocatable_is_true(context: Context) -> None:
    candidate, target = context.world.candidates[0], context.world.target
    settings, devices = target.kubelet.settings, NodeDevices.of(target)
    cpus = target.topology.online - settings.reserved(target.topology) if settings.policy == "static" else Cpus()
    memory = supplies.bookable_memory(candidate) if settings.memory_policy == "Static" else {}
    blocks = {(name, amount, frozenset({n})) for name, each in memory.items() for n, amount in each.items() if amount}
    true = matchers.with_devices(cpus, blocks, devices, devices.checkpoint.healthy)
    answer = ask(target, "GetAllocatableResources", Allocatable)
    matchers.leave_out_places(context.world, answer.devices, true)
    assert_that(answer, matchers.gives_as_allocatable(target.name, true))


@then("each CPU is either listed with its holder, reserved or in the shared pool", needs=[PodResourcesApi()])
def accounts_for_cpus(context: Context) -> None:
    workloads = Workloads.of(context)
    snapshot = workloads.snapshot()
    matcher = matchers.accounts_for_each_cpu(snapshot, workloads.target.cpus.shared_pool(), workloads.cpus_of_inits())
    assert_that(ask(workloads.target, "List", Listing), matcher)
