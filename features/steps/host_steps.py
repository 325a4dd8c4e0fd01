"""Events on the host, and what the pods keep through them."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cluster.pods import settled
from support.engine.needs import Consent, HostChange, Permission, Systemd
from support.subjects.host import labels, reboot, registration, systemd
from support.subjects.host.hardware import ChangedHardware, CpuChange, HardwareChange
from support.subjects.host.resources import Change, hold_the_same
from support.subjects.host.upgrade import Upgrade, UpgradedKubelet
from support.vocabulary import Context, given, then, when
from support.workloads.containers import Workloads
from support.workloads.matchers import is_undisturbed_since
from support.workloads.request import COMPARES_WITH_BEFORE, PodRequest

SELECTIVE = PodRequest.of("best-effort", None)


@given("a pod runs that chooses its node by the labels", needs=[SELECTIVE])
def selective_pod(context: Context) -> None:
    Workloads.of(context).submit(SELECTIVE, affinity=labels.UNTIL_CHANGED)


@when("the node's labels change so that the pod would not choose it")
def change_labels(context: Context) -> None:
    labels.change_labels(context.world)


@when("systemd reloads its units", needs=[Consent("has systemd reload its units"), Systemd()])
def reload_units(context: Context) -> None:
    systemd.reload_units(Workloads.of(context))


@when("the container runtime restarts", needs=[HostChange("restarts its runtime"), systemd.RuntimeService()])
def restart_runtime(context: Context) -> None:
    systemd.restart_runtime(Workloads.of(context))


@when("the kubelet is upgraded", needs=[Upgrade()])
def upgrade_kubelet(context: Context) -> None:
    UpgradedKubelet.of(context).upgrade()


@when("the node reboots", needs=[reboot.Reboot()])
def reboot_node(context: Context) -> None:
    reboot.reboot(Workloads.of(context))


@when("the node gets more huge pages and the kubelet restarts", needs=[HardwareChange("changes its huge pages")])
def add_huge_pages(context: Context) -> None:
    ChangedHardware.of(context).add_huge_pages()


@when("a CPU goes offline and the kubelet restarts", needs=[CpuChange()])
def take_cpu_offline(context: Context) -> None:
    ChangedHardware.of(context).take_cpu_offline()


@when(
    "the Node object is deleted and the kubelet registers it again",
    needs=[registration.NodeDeletion(), Permission(registration.DELETE_NODE)],
)
def register_anew(context: Context) -> None:
    registration.register_anew(context.world)


@then("the node's capacity shows the change")
def shows_the_change(context: Context) -> None:
    ChangedHardware.of(context).expect_reported()


@then("each pod still runs in the same containers")
def all_are_undisturbed(context: Context) -> None:
    for pod in (each.workload.pod for each in Workloads.of(context).lasting()):
        assert_that(settled(context.world.cluster, pod), is_undisturbed_since(pod))


@then("each pod runs again")
def all_run_again(context: Context) -> None:
    reboot.expect_started_again(Workloads.of(context))


@then("every container has the same CPUs, memory nodes and limits as before", needs=[COMPARES_WITH_BEFORE])
def all_hold_the_same(context: Context) -> None:
    workloads = Workloads.of(context)
    changes = [Change(workloads.before(each), workloads.allocation(each)) for each in workloads.lasting()]
    assert_that(changes, hold_the_same())
