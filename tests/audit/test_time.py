from dataclasses import replace

import pytest

from support.checks.interrupt_time import NO_INTERRUPT_TIME
from support.checks.stalls import NOT_STALLED
from support.checks.starved_kernel import NO_STARVED_KERNEL
from support.checks.stolen_time import NO_STOLEN_TIME
from support.checks.time_limits import others_take_at_most, waits_at_most
from support.node.cpu_time import cpu_time
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import FIXED, KERNEL, Node, causes, gaps
from tests.node.readings import constructed

CRON = "/system.slice/cron.service"


@pytest.fixture
def node():
    node = Node()
    node.isolated = False
    return node


def uses(reading, cpu):
    return {each.title: round(each.share, 2) for each in cpu_time(reading).uses[cpu] if each.share > 0.005}


def test_a_cpus_uses_add_up(node):
    node.thread("poller", "2", node.du, ran=0.5)
    node.thread("cron", "0-11", CRON, ran=0.1, cpu=2)
    node.spent[2] |= {"irq": 0.02, "softirq": 0.08, "steal": 0.03}
    node.softirqs |= {"NET_RX": {2: 300}, "TIMER": {2: 100}}
    node.busy[2] += 0.07
    assert uses(node.sampled(), 2) == {
        "its threads": 0.5,
        "cron.service": 0.1,
        "interrupts": 0.02,
        "softirq NET_RX": 0.06,
        "softirq TIMER": 0.02,
        "hypervisor": 0.03,
        "idle": 0.2,
        "unexplained": 0.07,
    }


def test_who_merely_may_run_there_is_one_line(node):
    node.thread("cron", "0-11", CRON, ran=0.01, cpu=2)
    node.thread("containerd", "0-11", "/system.slice/containerd.service", ran=0.3, cpu=3)
    node.interrupt(30, "eth0-rx-1", "2", rate=5)
    view = view_of(node.sampled())
    assert view.findings == []
    assert view.notes == [
        "with no isolation promised, these may use the pinned CPUs too: host units (2), interrupts (1)"
    ]


def test_the_runtime_counts_once_the_container_waits_for_it(node):
    node.thread("poller", "3", node.du, ran=0.7, waited=0.3)
    node.thread("containerd", "0-11", "/system.slice/containerd.service", ran=0.3, cpu=3)
    assert causes(NO_STOLEN_TIME, node) == ["containerd.service took 30% of CPU 3 in 2.0 s, with containerd (thread 6)"]


@pytest.mark.parametrize(("allowed", "after"), [("0-11", []), ("2", ["containerd.service"])])
def test_a_host_process_that_takes_a_whole_cpu_comes_before_the_runtime(node, allowed, after):
    node.thread("containerd", allowed, "/system.slice/containerd.service", ran=0.062, cpu=2)
    node.thread("cron", "0-11", CRON, ran=0.997, cpu=3)
    assert [each.offender for each in view_of(node.sampled()).findings] == ["cron.service", *after]


def test_short_lived_processes_go_to_their_unit(node):
    node.thread("cron", "0-11", CRON, cpu=0)
    node.short_lived(CRON, {2: 0.52})
    assert causes(NO_STOLEN_TIME, node) == ["cron.service took 52% of CPU 2 in 2.0 s, with short-lived processes"]


def in_doubt(node):
    for name, cpu in (("a", 2), ("b", 8)):
        node.thread(name, "0-11", f"/system.slice/{name}.service", cpu=0)
        node.short_lived(f"/system.slice/{name}.service", {cpu: 0.5})


def test_where_the_counters_leave_a_choice_nobody_is_blamed(node):
    in_doubt(node)
    (found,) = view_of(node.sampled()).findings
    assert found.evidence == "took 50% of CPU 2 in 2.0 s. It may be a.service, b.service"
    assert "--trace" in found.remedy


def test_a_trace_decides(node):
    in_doubt(node)
    trace = constructed({"ran": "2 0 0.5 swapper/2\n2 901 0.3 ls\n2 902 0.2 ls", "forked": "901 5\n902 901"})
    assert uses(replace(node.sampled(), trace=trace), 2) == {"a.service": 0.5, "idle": 0.5}


def test_the_hypervisor_is_named(node):
    node.spent[3]["steal"] = 0.2
    assert causes(NO_STOLEN_TIME, node) == ["the hypervisor took 20% of CPU 3 in 2.0 s"]


def test_what_the_runtime_starts_in_the_container_is_told_from_its_own_children(node):
    node.du["spec"]["containers"][0]["livenessProbe"] = {"exec": {"command": ["check"]}, "periodSeconds": 1}
    node.short_lived(node.cgroups["du"], {2: 0.77})
    (found,) = causes(NO_STOLEN_TIME, node)
    assert found.startswith("the exec probe of default/du/app took 77% of a CPU")


@pytest.mark.parametrize(("own", "findings"), [(False, 1), (True, 0)])
def test_an_interrupt_counts_unless_it_is_the_pods_own(node, own, findings):
    node.interrupt(30, "vf-rx-0", "3", rate=9000)
    node.spent[3]["softirq"], node.softirqs["NET_RX"] = 0.2, {3: 9000}
    if own:
        node.device(node.du, "0000:3b:02.0", 0, irq=30)
    found = causes(NO_INTERRUPT_TIME, node)
    assert found == ["interrupt 30 (vf-rx-0) came 18000 times, which took 20% of CPU 3 in 2.0 s"] * findings


def test_pressure_stall_information_is_taken_where_there_is_some(node):
    node.rates[node.cgroups["du"]].update({"memory.pressure:some": 0, "io.pressure:some": 400_000})
    assert causes(NOT_STALLED, node) == ["default/du/app waited for I/O for 40% of 2.0 s"]
    node.rates[node.cgroups["du"]] |= {"memory.pressure:some": 300_000, "memory.stat:workingset_refault_anon": 50}
    assert causes(NOT_STALLED, node)[0].startswith("default/du/app stalled in swap since the node is short of memory")


def test_a_kworker_that_never_gets_its_turn_is_starved(node):
    node.thread("poller", "3", node.du, policy=1, ran=1)
    node.thread("kworker/3:1", "3", "/", flags=KERNEL | FIXED)
    assert causes(NO_STARVED_KERNEL, node) == []
    node.ready.add("kworker/3:1")
    assert causes(NO_STARVED_KERNEL, node)[0].startswith("default/du/app starves kworker/3:1")


@pytest.mark.parametrize(("limit", "failures"), [(0.02, 1), (0.04, 0)])
def test_a_users_limit_counts_all_others_together(node, limit, failures):
    node.thread("cron", "0-11", CRON, ran=0.015, cpu=2)
    node.thread("poller", "2", node.du, ran=0.9, waited=0.03)
    node.spent[2]["irq"] = 0.015
    assert len(causes(others_take_at_most(limit), node)) == len(causes(waits_at_most(limit), node)) == failures


@pytest.mark.parametrize(
    "check",
    [NO_STOLEN_TIME, NO_INTERRUPT_TIME, NOT_STALLED, NO_STARVED_KERNEL, others_take_at_most(1), waits_at_most(1)],
)
def test_without_a_sample_or_the_hosts_threads_nothing_is_clean(node, check):
    assert check.observations(node.reading())[0].text == "there is no sample of time"
    del node.threads[0]
    assert "hidden" in gaps(check, node)[0]


def test_a_burst_of_the_kernels_work_is_a_note(node):
    node.thread("kworker/2:1", "2", "/", flags=KERNEL | FIXED, ran=0.3)
    reading = node.sampled()
    assert [each.kind for each in view_of(reading).findings] == ["stolen-by-kernel"]
    first, burst, _ = reading.tallies
    idle = (
        f"cpu{cpu} 0 0 0 {int((node.uptime - 0.3 * (cpu == 2) * (node.uptime - 1)) * 100)} 0 0 0 0" for cpu in range(12)
    )
    after = {"tally": burst["tally"].replace(f"C {node.uptime - 1}", f"C {node.uptime}"), "/proc/stat": "\n".join(idle)}
    view = view_of(replace(reading, tallies=(first, burst, constructed(after | {"/proc/uptime": f"{node.uptime} 0"}))))
    assert view.findings == []
    assert view.notes[0].startswith("the kernel's kworker took 15% of CPU 2") and view.notes[0].endswith("in a burst")


@pytest.mark.parametrize(("started", "findings"), [(100, 1), (999, 0)])
def test_the_runtime_may_take_more_while_a_pod_starts(node, started, findings):
    node.pod("web", started=started)
    node.thread("poller", "3", node.du, ran=0.85, waited=0.15)
    node.thread("containerd", "0-11", "/system.slice/containerd.service", ran=0.15, cpu=3)
    assert len(causes(NO_STOLEN_TIME, node)) == findings


@pytest.mark.parametrize(
    ("parent", "session", "findings"),
    [(4, 4, 0), (4, 5, 0), (4, 77, 1), (99, 5, 1)],
    ids=["a child", "a daemon", "an orphan", "an exec that goes on"],
)
def test_a_lasting_process_counts_if_the_container_has_not_started_it(node, parent, session, findings):
    node.threads[3][6:8] = 0.5, 0.4
    node.thread("md5sum", "2-3", node.du, ran=0.5, started=200)
    node.parents["md5sum"], node.sessions["md5sum"] = parent, session
    assert len(causes(NO_STOLEN_TIME, node)) == findings


@pytest.mark.parametrize(("mask", "calls", "findings"), [("00c", 200, 1), ("00c", 0, 0), ("003", 200, 0)])
def test_steered_packets_count_by_their_number(node, mask, calls, findings):
    node.receive_queue("eth1", 0, mask)
    node.softirqs["NET_RX"] = {2: 200}
    node.files["interrupt"] = "CAL\t 2=1\t Function call interrupts"
    node.interrupts = {"CAL": ("", "2", "2", "644", calls)}
    found = causes(NO_INTERRUPT_TIME, node)
    assert len(found) == findings and all(each.endswith("took under 1% of CPU 2 in 2.0 s") for each in found)


@pytest.mark.parametrize(("allowed", "rate", "findings"), [("3", 700, 1), ("3", 50, 0), ("0-11", 700, 0)])
def test_an_interrupt_that_was_sent_there_counts_by_its_number(node, allowed, rate, findings):
    node.interrupt(30, "eth0-rx-1", allowed, "3", rate=rate)
    assert len(causes(NO_INTERRUPT_TIME, node)) == findings
