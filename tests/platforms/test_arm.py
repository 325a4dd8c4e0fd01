"""Arm's interrupts, through the real probes, on a node constructed from the kernel's source."""

import pytest

from support.node.interrupts import INTERRUPTS
from support.node.tally import TALLY
from tests.audit.nodes import Node
from tests.platforms.judging import assert_healthy, probed, told

FILES = {
    "proc/interrupts": """\
           CPU0       CPU2
 11:4000000001 4000000002     GICv3  30 Level     arch_timer
 23:          5          6     GICv3  23 Level     arm-pmu
 60:3000000000          0   ITS-MSI 524288 Edge      eth0-rx
IPI0:2000000001         77       Rescheduling interrupts
"""
}


@pytest.fixture
def node(tmp_path):
    node = Node()
    node.files["interrupt"] = probed(INTERRUPTS, tmp_path, FILES)["interrupt"]
    node.files |= {
        f"/proc/irq/{irq}/smp_affinity_list": cpus for irq, cpus in {11: "0-11", 23: "0-11", 60: "0"}.items()
    }
    return node


def test_the_timer_and_the_pmu_belong_to_each_cpu(node):
    assert_healthy(node)


def test_a_devices_interrupt_is_judged_though_its_count_is_glued_to_its_number(node):
    node.files["/proc/irq/60/smp_affinity_list"] = "2"
    assert told(node) == ["ISO-02 interrupt 60 (eth0-rx) goes to CPU 2"]


def test_a_sample_has_each_glued_count_under_its_own_cpu(tmp_path):
    assert probed(TALLY, tmp_path, FILES)["fired"].splitlines() == [
        "11 0=4000000001 2=4000000002",
        "23 0=5 2=6",
        "60 0=3000000000",
        "IPI0 0=2000000001 2=77",
    ]
