"""A reading that is saved and loaded is judged as before, and has no secret."""

import pytest

from support.node.saved_reading import load, save
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import CONFIG, Node


def kinds(reading):
    return [each.kind for each in view_of(reading).findings]


def test_a_damaged_node_looks_the_same_after_the_round_trip():
    node = Node()
    node.cgroup_file(node.pod("db", "4-5"), "cpu.max", "1000 100000")
    node.pod("web")["spec"]["nodeSelector"] = {"pool": "gone"}
    node.pod("inspector", sandbox="0-11", namespace="ours")
    node.stop(node.pod("crashing", "6-7"))
    node.thread("ptp4l", "3", "/system.slice/ptp.service", policy=1, ran=0.2)
    node.interrupt(30, "eth0-rx-1", "2", rate=5)
    node.device(node.du, "0000:3b:02.0", 1)
    node.on_disk(maxPods=9, reservedSystemCpus="0")
    reading = node.sampled()
    loaded = load(save(reading))
    assert view_of(loaded) == view_of(reading)
    assert {"stolen-time", "wrong-quota", "readmission-NodeAffinity", "unknown-key"} <= set(kinds(loaded))
    assert loaded.sample == reading.sample is not None
    assert save(loaded) == save(reading)


def test_no_secret_is_saved():
    node = Node(staticPodURL="https://u:hush1@h/pods", staticPodURLHeader={"X-Login": ["hush2"]})
    node.on_disk(token="hush3")
    node.config_files[CONFIG] += "# hush4\n"
    node.config_files["/etc/kubelet.d/broken.conf"] = "a: [hush5\n"
    node.config_files["/etc/kubelet.d/text.conf"] = "hush6"
    node.files["/proc/cmdline"] = "ro rootpw=hush7"
    node.du["spec"]["containers"][0] |= {"env": [{"name": "A", "value": "hush8"}], "args": ["hush9"]}
    node.du["metadata"]["annotations"] = node.object["metadata"]["annotations"] = {"note": "hush10"}
    node.du["status"]["containerStatuses"][0]["state"] = {"terminated": {"exitCode": 1, "message": "hush11"}}
    text = save(node.sampled())
    assert "hush" not in text and "rootpw=(redacted)" in text


@pytest.mark.parametrize(("on_disk", "found"), [("https://h/one", []), ("https://h/two", ["config-drift"])])
def test_a_secret_setting_still_differs_only_where_it_did(on_disk, found):
    node = Node(staticPodURL="https://h/one")
    node.on_disk(staticPodURL=on_disk)
    assert kinds(load(save(node.sampled()))) == found


def test_a_broken_file_is_still_broken_at_its_line():
    node = Node()
    node.config_files[CONFIG] = "a: 1\nb: 2\nc: d: e\n"
    (finding,) = view_of(load(save(node.sampled()))).findings
    assert finding.evidence.startswith("is not valid YAML at line 3")
