"""How a constructed server is scaled down for its rehearsal. tests/faults has the rehearsals themselves."""

import json
import signal
from types import SimpleNamespace

import pytest

from nodespec.read_only_session import reading_run
from nodespec.rehearsal import bookings, rehearsal, settings
from nodespec.rehearsal.cpus import keep_cpus
from nodespec.rehearsal.hardware import options_of, pages_of
from nodespec.rehearsal.scale import Scale
from nodespec.rehearsal.stand_ins import devices_of, stand_ins_of
from support.checks.forecast import NodeForecast
from support.checks.next_start import Proposal, ProposedReading, next_start
from support.cpu.cpulist import format_list, parse_list
from support.cpu.topology import Core, Topology
from support.errors import NotRun
from support.kubelet.checkpoints import MemoryCheckpoint
from support.kubelet.settings import KubeletSettings
from support.quantities import quantity
from tests.admission.machines import VF, BookedNode
from tests.cpu.machines import server
from tests.standin.builders import api_server, workspace_on

RESERVED = {
    "reservedSystemCPUs": "0-3,64-67",
    "kubeReserved": {"memory": "7001Mi"},
    "systemReserved": {"memory": "1G"},
    "evictionHard": {"memory.available": "333Mi"},
    "reservedMemory": [
        {"numaNode": 0, "limits": {"memory": "7334Mi"}},
        {"numaNode": 1, "limits": {"memory": "1G"}},
    ],
}


def big_node(**more):
    """Two NUMA nodes of 32 cores and 256 GiB, with siblings side by side."""
    node = BookedNode(server(cores=32, numa_nodes=(0, 1)), **RESERVED | more)
    for number in (0, 1):
        node.files[f"/sys/devices/system/node/node{number}/meminfo"] = "Node 0 MemTotal: 268435456 kB\nMemFree: 9 kB"
        node.huge_pages(number, 8192)
    node.offer("memory", "512Gi")
    node.files["/proc/cmdline"] = "root=/dev/sda1 idle=poll isolcpus=managed_irq,4-63,68-127 skew_tick=1"
    return node


def cloned(node, **change):
    reading = node.reading()
    start, pods = next_start(ProposedReading.of(reading, Proposal(change))), reading.pods_by_uid
    cpus, pages = keep_cpus(reading, pods, [reading.settings, start.settings]), pages_of(reading, pods.values())
    shape = cpus.shape
    cores = tuple(Core(frozenset(it), shape.cpus[it[0]].numa_node, shape.cpus[it[0]].socket) for it in shape.cores)
    clone = BookedNode(Topology(cores, (0, 1)), tlsCertFile="/of/the/lab")
    clone.offer("memory", "4Gi")
    scale = Scale(reading, clone.reading(), cpus, pages, pods.values())
    config = settings.cloned(settings.next_config(reading, start), start.settings, scale, own_pods=1)
    stand_ins = {each.title: each for each in stand_ins_of(pods, devices_of(reading, pods), scale)}
    return SimpleNamespace(scale=scale, config=config, stand_ins=stand_ins, options=options_of(reading, cpus, pages))


def limits(clone, name):
    return clone.stand_ins[f"default/{name}"].manifest["spec"]["containers"][0]["resources"]["limits"]


def test_each_pinned_container_keeps_its_numa_nodes_and_its_half_cores():
    node, held = big_node(), {"du": "4-27", "odd": "28-30", "wide": "60-63,68-71"}
    for name, cpus in held.items():
        node.pinned(name, cpus)
    clone = cloned(node)
    assert len(clone.options.shape.cpus) <= 32
    for name, cpus in held.items():
        real, topology = parse_list(cpus), clone.scale.clone.topology
        own = clone.scale.cpus.of(real)
        assert int(limits(clone, name)["cpu"]) == len(own) and len(own) % 2 == len(real) % 2
        assert topology.numa_nodes_of(own) == node.topology.numa_nodes_of(real)


@pytest.mark.parametrize(("cpus", "is_over_half"), [("4-61", False), ("4-63,68-69", True)])
def test_a_container_has_more_cpus_than_are_free_only_if_it_has_on_the_node(cpus, is_over_half):
    node = big_node()
    node.pinned("du", cpus)
    clone = cloned(node)
    own = int(limits(clone, "du")["cpu"])
    free = len(clone.options.shape.cpus) - own - len(parse_list(clone.config["reservedSystemCPUs"]))
    assert (own > free) == is_over_half


def test_a_reservation_that_reaches_a_pinned_cpu_does_so_on_the_clone():
    node = big_node()
    node.pinned("du", "4-27")
    clone = cloned(node, reservedSystemCPUs="0-3,27,64-67")
    assert len(parse_list(clone.config["reservedSystemCPUs"]) & clone.scale.cpus.of(parse_list("4-27"))) == 1


@pytest.mark.parametrize(("change", "adds_up"), [({}, True), ({"systemReserved": {"memory": "2G"}}, False)])
def test_the_reserved_memory_adds_up_to_the_byte_only_if_it_does_on_the_node(change, adds_up):
    own = KubeletSettings(cloned(big_node(), **change).config, (1, 34, 0))
    held_back = own.held_back("memory") + quantity(own.config["evictionHard"]["memory.available"])
    assert (own.reserved_memory(0, "memory") + own.reserved_memory(1, "memory") == held_back) == adds_up
    assert held_back < 2**27


def test_what_the_kubelet_would_refuse_reaches_the_clone_and_the_nodes_paths_do_not():
    change = {"reservedSystemCPUs": "0-", "kubeReserved": {"memory": "1GB"}, "topologyManagerPolicy": "single"}
    config = cloned(big_node(tlsCertFile="/of/the/node", staticPodPath="/pods"), **change).config
    assert {key: config[key] for key in change} == change
    assert config["tlsCertFile"] == "/of/the/lab" and "staticPodPath" not in config


def test_a_cgroup_driver_that_no_file_states_stays_what_it_is():
    node = big_node(cgroupDriver="systemd")
    node.on_disk(cgroupDriver=None)
    assert cloned(node).config["cgroupDriver"] == "systemd"


def test_a_flag_wins_on_the_clone_too():
    node = big_node(maxPods=30)
    node.flags["max-pods"] = "30"
    assert cloned(node, maxPods=5).config["maxPods"] == 30 + 1


def test_the_kernel_isolates_the_same_cores_and_gets_nothing_of_the_nodes_disks():
    clone = cloned(big_node())
    pods = format_list(set(range(len(clone.options.shape.cpus))) - parse_list(clone.config["reservedSystemCPUs"]))
    assert clone.options.kernel_args == f"isolcpus=managed_irq,{pods} skew_tick=1"
    assert clone.options.hugepages == {"2M": 128}


def test_only_one_of_the_plain_pods_runs_and_devices_keep_their_numa_nodes():
    node = big_node()
    _, second, _ = node.plugin(1, 0, 1)
    du = node.pinned("du", "4-7")
    du["spec"]["containers"][0]["resources"]["requests"][VF] = "1"
    node.device(du, second, 0)
    for name in ("a", "b", "c"):
        node.pod(name, cpu="2500m", guaranteed=False)
    clone, reading = cloned(node), node.reading()
    assert [name for name, each in clone.stand_ins.items() if each.runs] == ["default/du", "default/a"]
    assert limits(clone, "du")[VF] == "1" and limits(clone, "a") == {}
    assert [each.numa_node for each in devices_of(reading, reading.pods_by_uid)[VF]] == [0, 1, 1]


def test_a_stand_in_is_booked_the_memory_that_it_asks_for_on_its_pods_numa_node():
    node = big_node()
    uid = node.pinned("du", "68-71")["metadata"]["uid"]
    clone = cloned(node)
    state = json.loads(dict(bookings.checkpoints(clone.scale, {uid: "new"}, clone.scale.clone))[MemoryCheckpoint.file])
    size = int(limits(clone, "du")["memory"])
    assert state["entries"]["new"] == {"app": [{"numaAffinity": [1], "type": "memory", "size": size}]}
    assert state["machineState"]["1"]["memoryMap"]["memory"]["reserved"] == size


def test_more_pinned_containers_than_the_lab_has_cores_are_refused():
    node = big_node()
    for number in range(2, 62):
        node.pinned(f"pod-{number}", f"{2 * number + 4 * (number >= 32)}-{2 * number + 1 + 4 * (number >= 32)}")
    with pytest.raises(NotRun, match="cannot give each of its pinned containers a core"):
        cloned(node)


@pytest.mark.parametrize(
    ("forecast", "rehearsed", "verdict"),
    [
        ("safe", "safe", "safe"),
        ("safe", "drain", "drain"),
        ("safe", "unknown", "unknown"),
        ("unknown", "safe", "unknown"),
        ("will-not-start", "safe", "will-not-start"),
    ],
)
def test_a_node_is_safe_only_if_the_forecast_and_the_clone_both_say_so(monkeypatch, forecast, rehearsed, verdict):
    monkeypatch.setattr(rehearsal, "_attempted", lambda *_: rehearsal.Rehearsal(verdict=rehearsed, reasons=[]))
    told = NodeForecast(name="a", verdict=forecast, reasons=[])
    assert rehearsal.rehearsed(None, told, Proposal(), None).verdict == verdict


def test_a_rehearsal_can_be_interrupted_once_the_cluster_is_left():
    before = signal.getsignal(signal.SIGINT)
    with reading_run(workspace_on(api_server()), []):
        pass
    assert signal.getsignal(signal.SIGINT) is before
