import json
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest
import yaml

from support.kube.kinds import SCC
from support.node import target
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall
from tests.cpu.machines import LAB
from tests.node.machine import CONFIG, Machine
from tests.node.readings import constructed
from tests.standin.builders import api_server, node
from tests.standin.inspector import sysfs


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path)
    yield made
    made.close()


@pytest.fixture
def cgroups():
    """What an inspector of `server` reads of the node's containers."""
    return {f"{DEFAULT_ROOT}/cpu_manager_state": json.dumps({"defaultCpuSet": "0-11"})}


@pytest.fixture
def server(machine, cgroups, monkeypatch):
    """A cluster whose one node, a, is `machine`. Its kubelet is always Ready, and has the settings of its file."""
    inspector = SimpleNamespace(
        shell=machine,
        kubelet=KubeletInstall("kubelet.service", {"config": CONFIG}, PurePosixPath("/")),
        kubelet_root=DEFAULT_ROOT,
        checkpoint_folder=DEFAULT_ROOT,
        machine=constructed(sysfs(LAB)),
        read=lambda *probes: constructed(cgroups),
    )
    monkeypatch.setattr(target, "Inspector", lambda *_, **__: inspector)
    only = node("a", True, taints=["theirs:PreferNoSchedule"])
    only["status"]["conditions"][0]["lastHeartbeatTime"] = "2999-01-01T00:00:00Z"
    made = api_server(only)
    made.kinds.remove(SCC)
    made.hooks.append(lambda _: made.kubelets.update(a=yaml.safe_load(machine[CONFIG])))
    return made
