import subprocess

import pytest

from support.checks.packet_steering import NO_STEERED_PACKETS, RPS_MASKS
from support.node.files import NodeFiles
from support.node.probe import SCRIPTS
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import Node, causes, gaps
from tests.cpu.machines import server


@pytest.mark.parametrize("mask", ["000", "003", "ff3", None], ids=["off", "reserved", "not pinned", "no CONFIG_RPS"])
def test_a_mask_that_leaves_out_the_pinned_cpus_passes(mask):
    node = Node()
    node.receive_queue("eth1", 0, mask)
    assert NO_STEERED_PACKETS.observations(node.reading()) == []


def test_an_interface_is_named_once_with_the_queues_that_offend():
    node = Node()
    for number, mask in enumerate(["005", "003", "ff8"]):
        node.receive_queue("eth1", number, mask)
    assert causes(NO_STEERED_PACKETS, node) == [
        "the interface eth1 steers received packets to CPUs 2-3, by the RPS mask of rx-0, rx-2"
    ]


def test_a_long_mask_starts_with_its_highest_cpus_and_show_names_its_victim():
    node = Node(server(cores=64))
    node.pod("high", "66-67")
    node.receive_queue("eth1", 0, "00000004,00000000,00000001")
    (finding,) = (each for each in view_of(node.sampled()).findings if each.behaviour == "ISO-06")
    assert (finding.kind, finding.victims) == ("packet-steering", ["default/high/app"])
    assert "to CPU 66," in finding.evidence


def test_a_node_that_shows_no_queue_does_not_pass():
    node = Node()
    node.files["receive-queue"] = None
    assert gaps(NO_STEERED_PACKETS, node) == ["/sys/class/net shows no receive queue"]


def test_the_probe_reads_every_receive_queue(tmp_path):
    def read():
        script = (SCRIPTS / "library.sh").read_text().replace("/proc/1/root", str(tmp_path)) + RPS_MASKS.text
        return RPS_MASKS.of(NodeFiles(subprocess.check_output(["sh", "-c", script], text=True)))

    assert read() == {}
    queues = tmp_path / "sys/class/net/eth0.7/queues"
    for name in ("rx-0", "rx-1", "tx-0"):
        (queues / name).mkdir(parents=True)
    (queues / "rx-1/rps_cpus").write_text("1,0000000c\n")
    assert read() == {"eth0.7": {"rx-0": set(), "rx-1": {2, 3, 32}}}
