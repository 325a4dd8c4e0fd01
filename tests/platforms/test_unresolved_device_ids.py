"""Many plugins have ids that lead to no PCI device. RES-01 then judges all but their NUMA nodes."""

from tests.platforms.devices import NO_NUMA_NODE, complaints_of_listing, node_files

KVM, CARD = "devices.kubevirt.io/kvm", "example.com/card"
FILES = node_files({KVM: ["kvm0", "kvm1"], CARD: ["0000:af:00.0"]})
LISTED = [(KVM, "kvm0", NO_NUMA_NODE), (KVM, "kvm1", 0), (KVM, "kvm1", 1), (CARD, "0000:af:00.0", 1)]


def test_a_true_answer_passes_and_the_report_says_what_was_left_out():
    found, (left_out,) = complaints_of_listing(FILES, LISTED)
    assert found == [] and f"the NUMA nodes of {KVM}" in left_out


def test_the_cpus_are_judged():
    assert complaints_of_listing(FILES, LISTED, cpus=[1])[0] == ["it has CPU 1, not CPUs 1-2"]


def test_the_ids_are_judged():
    assert complaints_of_listing(FILES, LISTED[1:])[0] == [f"it has nothing, not {KVM} kvm0"]


def test_the_numa_nodes_of_other_plugins_are_judged():
    (found,), _ = complaints_of_listing(FILES, [*LISTED[:3], (CARD, "0000:af:00.0", 0)])
    assert found.endswith("0000:af:00.0 on NUMA node 1")
