import pytest

from support.checks.host_threads import NO_HOST_THREAD
from support.checks.interrupts import NO_INTERRUPT
from support.checks.kernel_arguments import ISOLATED_BY_THE_KERNEL, kernel_list
from support.checks.sandboxes import NO_OTHER_SANDBOX
from support.checks.siblings import NO_SHARED_CORE
from support.node.owners import owner_of
from tests.audit.nodes import FIXED, KERNEL, Node, causes, gaps, notes
from tests.standin.inspector import SYSTEM


def test_a_real_time_thread_is_named_first_and_one_that_ran_next():
    node = Node()
    node.thread("cron", "0-11", "/system.slice/cron.service")
    node.thread("agent", "0-11", "/system.slice/agent.service", ran=0.25, cpu=2)
    node.thread("ptp4l", "3", "/system.slice/ptp.service/main", policy=1)
    assert causes(NO_HOST_THREAD, node) == [
        "ptp.service has ptp4l (thread 7) under SCHED_FIFO that may run on CPU 3",
        "agent.service has agent (thread 6) that may run on CPUs 2-3, "
        "and it was on CPU 2, running for 25.0% of the time",
        "cron.service has cron (thread 5) that may run on CPUs 2-3",
    ]


@pytest.mark.parametrize(
    ("name", "affinity", "flags", "offender"),
    [
        ("migration/2", "2", KERNEL | FIXED, None),
        ("irq/30-eth0", "0-11", KERNEL, None),
        ("kworker/R-netns", "0-11", KERNEL | FIXED, None),
        ("kworker/u48:1-events", "0-11", KERNEL | FIXED, "the kernel's work queue has"),
        ("kswapd0", "0-5", KERNEL, "the kernel has"),
        ("migration/2", "2", 0, "the cgroup / has"),
    ],
)
def test_only_a_kernel_thread_that_can_be_moved_offends(name, affinity, flags, offender):
    node = Node()
    node.thread(name, affinity, "/", flags=flags)
    assert [each.partition(f" {name}")[0] for each in causes(NO_HOST_THREAD, node)] == [offender] * bool(offender)


@pytest.mark.parametrize(
    ("cgroup", "kind"),
    [
        (f"/machine.slice/libpod-{'ab' * 32}.scope", "host"),
        (f"/kubepods/burstable/pod{'ab' * 16}/{'cd' * 32}", "sandbox"),
        (f"/kubepods/pod9e227258-07d1-4154-94b2-4af2277323bd/{'cd' * 32}", "sandbox"),
    ],
)
def test_a_container_of_podman_is_the_hosts(cgroup, kind):
    assert owner_of(cgroup, {}, {}).kind == kind


def test_a_node_that_hides_the_hosts_threads_is_not_clean():
    node = Node()
    del node.threads[0]
    assert "hidden" in gaps(NO_HOST_THREAD, node)[0]


def test_only_the_sandbox_of_another_pod_of_somebody_else_offends():
    node = Node(empty=True)
    node.pod("du", "2-3", sandbox="0-11")
    node.pod("inspector", sandbox="0-11", namespace="ours")
    node.pod("web", sandbox="0-11")
    assert causes(NO_OTHER_SANDBOX, node) == [
        "the sandbox of default/web has pause (thread 7) that may run on CPUs 2-3"
    ]


def test_the_monitor_of_cri_o_counts_with_the_sandbox():
    node = Node()
    node.pod("web")
    node.thread("conmon", "0-11", node.cgroups["web"].replace("cri-containerd-", "crio-conmon-"))
    assert causes(NO_OTHER_SANDBOX, node)[0].startswith("the sandbox of default/web has conmon")


def test_an_interrupt_that_goes_to_a_pinned_cpu_is_counted():
    node = Node()
    node.interrupt(30, "eth0-rx-1", "0-11", "3", rate=50)
    assert causes(NO_INTERRUPT, node) == ["interrupt 30 (eth0-rx-1) goes to CPU 3, and came 100 times in 2.0 s"]


def test_an_interrupt_that_has_not_come_since_it_was_moved_counts():
    node = Node()
    node.interrupt(30, "eth0-rx-1", "3", "0")
    assert causes(NO_INTERRUPT, node) == ["interrupt 30 (eth0-rx-1) goes to CPU 3"]


@pytest.mark.parametrize(
    ("interrupt", "note"),
    [
        (("queue", "2-3", "2", "444"), "the kernel manages 1 interrupt"),
        (("nvme0q3", "2-3", "2"), "the kernel manages 1 interrupt"),
        (("eth0-rx-1", "0-11", "0"), "1 interrupt may be moved"),
        (("eth0-rx-1", "0-1", "2"), ""),
    ],
)
def test_other_interrupts_are_told_apart(interrupt, note):
    node = Node()
    node.interrupt(30, *interrupt)
    assert causes(NO_INTERRUPT, node) == []
    assert "".join(notes(NO_INTERRUPT, node))[: len(note) or None] == note


@pytest.mark.parametrize(("cpu", "count"), [("2", 0), ("4", 1)])
def test_a_devices_interrupt_may_go_to_its_own_pod_alone(cpu, count):
    node = Node()
    node.pod("other", "4-5")
    node.device(node.du, "0000:3b:02.0", 0, irq=30)
    node.interrupt(30, "vfio-msix[0](0000:3b:02.0)", cpu)
    assert len(causes(NO_INTERRUPT, node)) == count


def test_an_interrupt_whose_affinity_is_hidden_is_not_clean():
    node = Node()
    node.files["/proc/irq/24/smp_affinity_list"] = None
    assert gaps(NO_INTERRUPT, node) == ["/proc/irq does not say where these interrupts go: 24"]


def test_whoever_has_a_sibling_is_named():
    node = Node(reservedSystemCPUs="0")
    for name, cpu in (("a", "1"), ("b", "4"), ("c", "5"), ("d", "6")):
        node.pod(name, cpu)
    assert causes(NO_SHARED_CORE, node) == [
        "the system's reservation has CPU 0, on a core with the pinned CPU 1",
        "default/c/app has CPU 5, on a core with the pinned CPU 4",
        "default/b/app has CPU 4, on a core with the pinned CPU 5",
        "the shared pool has CPU 7, on a core with the pinned CPU 6",
    ]


@pytest.mark.parametrize(
    ("text", "cpus"),
    [("nohz,domain,2-3,6", {2, 3, 6}), ("9-N", {9, 10, 11}), ("0-7:2/4", {0, 1, 4, 5}), ("all:1/6", {0, 6})],
)
def test_the_kernels_forms_of_a_cpu_list(text, cpus):
    assert kernel_list(text, 11) == cpus


@pytest.mark.parametrize("text", ["2-12", "5-2", "0-7:3/2", "2-x", "2;3"])
def test_a_cpu_list_that_the_kernel_refuses(text):
    assert kernel_list(text, 11) is None


IGNORED = "is ignored by this kernel"


@pytest.mark.parametrize(
    ("arguments", "sysfs", "told"),
    [
        ("isolcpus=3-11", {"isolated": "3-11"}, "isolcpus=3-11 leaves out the pinned CPU 2"),
        ("isolcpus=1-11", {"isolated": "1-11"}, "isolcpus=1-11 covers the reserved CPU 1"),
        ("isolcpus=1-47", {}, f"isolcpus=1-47 {IGNORED}"),
        ("isolcpus=2-11", {}, f"isolcpus=2-11 {IGNORED}"),
        ("isolcpus=managed_irq,2-47", {}, f"isolcpus=managed_irq,2-47 {IGNORED}"),
        ("isolcpus=managed_irq,2-47", {"possible": "0-47"}, None),
        ("isolcpus=nohz,domain,2-11", {"isolated": "2-11"}, f"isolcpus=nohz,domain,2-11 {IGNORED}"),
        (
            "isolcpus=2-11 isolcpus=managed_irq,4",
            {"isolated": "2-11"},
            "isolcpus=managed_irq,4 leaves out the pinned CPUs 2-3",
        ),
        ('"rcu-nocbs=all"', {}, None),
        ("rcu_nocbs=4-47", {}, None),
        ("rcu_nocbs=3-11", {}, "rcu_nocbs=3-11 leaves out the pinned CPU 2"),
        ("nohz_full=2-11", {}, f"nohz_full=2-11 {IGNORED}"),
        ("nohz_full=2-11", {"nohz_full": "(null)"}, f"nohz_full=2-11 {IGNORED}"),
        ("nohz_full=2-11 rcu_nocbs=4", {"nohz_full": "2-11"}, None),
        ("isolcpus=2-11 -- isolcpus=0", {"isolated": "2-11"}, None),
    ],
)
def test_the_kernel_must_have_isolated_the_pinned_cpus_alone(arguments, sysfs, told):
    node = Node()
    node.files |= {f"{SYSTEM}/cpu/{name}": text for name, text in ({"nohz_full": None} | sysfs).items()}
    node.files["/proc/cmdline"] = arguments
    assert causes(ISOLATED_BY_THE_KERNEL, node) == [f"the kernel argument {told}"] * bool(told)
    assert gaps(ISOLATED_BY_THE_KERNEL, node) == []


def test_a_kernel_without_threads_for_rcu_callbacks_has_ignored_rcu_nocbs():
    node = Node()
    node.threads[0][0] = "kthreadd"
    assert causes(ISOLATED_BY_THE_KERNEL, node) == [f"the kernel argument rcu_nocbs=2-N {IGNORED}"]


def test_isolcpus_does_not_pass_on_a_kernel_that_hides_its_isolated_cpus():
    node = Node()
    node.files |= {"/proc/cmdline": "isolcpus=2-11", f"{SYSTEM}/cpu/isolated": None}
    assert gaps(ISOLATED_BY_THE_KERNEL, node) == ["the kernel does not say which CPUs isolcpus=2-11 has isolated"]
    node.files[f"{SYSTEM}/cpu/possible"] = None
    assert gaps(ISOLATED_BY_THE_KERNEL, node) == ["the kernel does not say which CPUs are possible"]
