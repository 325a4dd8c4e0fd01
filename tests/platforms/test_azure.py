"""The VMBus channels of a guest of Hyper-V, on a node constructed from the kernel's documentation."""

import pytest

from support.checks.interrupt_time import NO_INTERRUPT_TIME
from support.checks.interrupts import NO_INTERRUPT
from support.node.interrupts import INTERRUPTS
from support.node.tally import TALLY
from tests.audit.nodes import Node, causes, gaps
from tests.node.readings import constructed
from tests.platforms.judging import assert_healthy, findings, probed

DEVICE = "sys/bus/vmbus/devices/000d3a4f-1111-2222-3333-444455556666"


def channel(cpu, count=7):
    return {
        f"{DEVICE}/class_id": "{f8615163-df3e-46c5-913f-f2d2f965ed0e}\n",
        f"{DEVICE}/channels/15/cpu": f"{cpu}\n",
        f"{DEVICE}/channels/15/interrupts": f"{count}\n",
    }


@pytest.fixture
def node():
    node = Node()
    node.files["interrupt"] = f"{node.printed()['interrupt']}\nHVS\t 2=90\t Hyper-V stimer0 interrupts"
    return node


def test_a_channel_on_a_reserved_cpu_is_healthy(node, tmp_path):
    node.files["vmbus"] = probed(INTERRUPTS, tmp_path, channel(0))["vmbus"]
    assert_healthy(node)


def test_a_channel_on_a_pinned_cpu_is_found_with_the_file_that_moves_it(node, tmp_path):
    node.files["vmbus"] = probed(INTERRUPTS, tmp_path, channel(3))["vmbus"]
    (found,) = findings(node)
    assert (found.behaviour, found.offender, found.evidence) == (
        "ISO-02",
        "VMBus channel 15 (network)",
        "goes to CPU 3",
    )
    assert f"to /{DEVICE}/channels/15/cpu" in found.remedy


def test_a_busy_channel_is_named_for_the_time_that_it_takes(node, tmp_path, monkeypatch):
    node.files["vmbus"], tally = probed(INTERRUPTS, tmp_path, channel(3))["vmbus"], node.tally

    def with_the_channel():
        fired = probed(TALLY, tmp_path, channel(3, int(node.uptime * 1000)))["fired"]
        return type(plain := tally())(plain.dump + constructed({"fired": fired}).dump)

    monkeypatch.setattr(node, "tally", with_the_channel)
    node.spent[3]["irq"] = 0.2
    (found,) = causes(NO_INTERRUPT_TIME, node)
    assert found.startswith("VMBus channel 15 (network) came 2000 times, which took 20% of CPU 3")


def test_a_capture_or_a_bundle_without_the_channels_does_not_pass(node):
    assert gaps(NO_INTERRUPT, node) == [
        "this is a guest of Hyper-V, and where its VMBus channels interrupt was not read"
    ]
