"""A plugin's restart lasts until the kubelet has its devices again, whatever the Node's status says."""

from unittest.mock import MagicMock

import pytest

from support.kube.kinds import DAEMON_SET
from support.subjects.devices import plugin
from support.subjects.devices.pod_resources import Allocatable, ListedDevices

CARD = "example.test/card"
NONE = Allocatable([ListedDevices("example.test/other", ["a", "b"])])
ONE_ON_TWO_NUMA_NODES = Allocatable([ListedDevices(CARD, ["a"]), ListedDevices(CARD, ["a"])])
BOTH = Allocatable([ListedDevices(CARD, ["a"]), ListedDevices(CARD, ["b"])])


def pod(name):
    metadata = {"name": name, "namespace": "ns", "ownerReferences": [{"kind": DAEMON_SET.name, "name": "ds"}]}
    return {"metadata": metadata, "spec": {"tolerations": [{"operator": "Exists"}]}}


@pytest.fixture
def restart(monkeypatch):
    def restart_with(answers):
        world = MagicMock()
        world.target.node = {"status": {"allocatable": {CARD: "2"}}}
        world.target.pods.return_value, world.cluster.watch.return_value = [pod("old")], [pod("new")]
        monkeypatch.setattr(plugin, "Devices", lambda _: MagicMock(resource=CARD))
        monkeypatch.setattr(plugin.DeviceSettings, "of", lambda _: MagicMock(device_plugin="ns/ds"))
        monkeypatch.setattr(plugin, "is_running", bool)
        monkeypatch.setattr(plugin, "attempts", lambda _: range(4))
        monkeypatch.setattr(plugin, "ask", lambda *_: answers.pop(0))
        plugin.Plugin(world).restart()

    return restart_with


def test_it_waits_for_every_device(restart):
    restart(answers := [NONE, ONE_ON_TWO_NUMA_NODES, BOTH, NONE])
    assert answers == [NONE]


def test_a_plugin_that_never_registers_fails_the_step(restart):
    with pytest.raises(AssertionError, match=f"has 0 healthy {CARD} since their plugin restarted, and had 2"):
        restart([NONE] * 4)
