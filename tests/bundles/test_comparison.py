"""What has changed on a node between two bundles."""

from tests.audit.nodes import Node
from tests.bundles.sources import captured, sosreport
from tests.standin.live_nodes import named


def worse():
    node = Node(topologyManagerPolicy="restricted", version="v1.35.0")
    node.files["/proc/cmdline"] += " mitigations=off"
    node.huge_pages(1, 16)
    node.interrupt(24, "eth0-rx-0", "2")
    return node


def test_each_change_and_each_new_finding_is_named(tmp_path, command):
    good, now = captured(tmp_path / "good.zip", Node()), captured(tmp_path / "now.zip", worse())
    code, said = command("compare", good, now, "-Disolated=all")
    assert code == 1
    assert {
        "kubelet: v1.34.3 -> v1.35.0",
        "topologyManagerPolicy: single-numa-node -> restricted",
        "mitigations: (absent) -> off",
        "hugepages-2Mi of NUMA node 1: 0 -> 16",
        "eth0-rx-0: 0 -> 2",
        "ISO-02  interrupt 24 (eth0-rx-0) goes to CPU 2",
        "2 new findings.",
    } <= set(map(str.strip, said.splitlines()))
    code, said = command("compare", now, good, "-Disolated=all")
    assert code == 0 and "No longer found\n  ISO-02" in said


def test_a_node_that_is_as_it_was(tmp_path, command):
    code, said = command("compare", *(captured(tmp_path / f"{name}.zip", Node()) for name in "ab"))
    assert code == 0 and "Nothing has changed." in said


def test_what_the_later_bundle_lacks_is_neither_a_change_nor_mended(tmp_path, command):
    before = Node()
    before.on_disk(maxPods=9)
    code, said = command("compare", captured(tmp_path / "a.zip", before), sosreport(tmp_path / "b.zip", Node()))
    assert code == 1 and "less can be judged than before of worker-1" in said
    assert "Labels: a bundle lacks the Node object" in said
    assert "(absent)" not in said and "No longer found" not in said


def test_bundles_that_cannot_be_compared(tmp_path, command):
    one, two = captured(tmp_path / "1.zip", Node()), captured(tmp_path / "2.zip", *(named(it, Node()) for it in "ab"))
    assert "have no node in common" in command("compare", one, two)[1]
    assert "compare two bundles, or two reports" in command("compare", one, "report.json")[1]
