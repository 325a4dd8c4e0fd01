"""A Talos host has no shell and no tools, and its kubelet is no service of systemd."""

import re
from unittest.mock import MagicMock

import pytest

from nodespec import ROOT
from support.errors import NotRun, SuiteError
from support.subjects.devices.dra import ResourceClaims
from support.subjects.devices.places import reported_places
from support.subjects.devices.pod_resources import FRAME, Allocatable, PodResourcesApi, ask
from support.workloads.disturbances import narrow_cpuset
from tests.bundles.archives import write
from tests.platforms.hosts import LocalShell

KUBELET = "/var/lib/kubelet"
# Each file that runs a program of the host, and why that does not err on a host without it.
HOST_PROGRAMS = {
    "node/inspector.py": "journalctl is asked only about a kubelet that is a service",
    "node/kubelet_control.py": "the planner restarts no kubelet that an operator owns",
    "node/probes/tuning.sh": "without ethtool a card's firmware is not known",
    "subjects/admission/crashes.py": "it needs systemd",
    "subjects/devices/pod_resources.py": "it needs curl",
    "subjects/host/systemd.py": "it needs systemd",
    "workloads/logs.py": "it tries the inspector's own ls first",
}


@pytest.fixture
def world(tmp_path):
    found = MagicMock()
    inspector = found.target.inspector
    inspector.shell, inspector.kubelet_root, inspector.checkpoint_folder = LocalShell(tmp_path), KUBELET, KUBELET
    return found


@pytest.mark.parametrize(("checkpoint", "prepared"), [('{"ClaimUID":"uid-1"}', True), ('{"ClaimUID":"uid-2"}', False)])
def test_the_checkpoint_of_claims_is_read(world, checkpoint, prepared):
    write(world.target.inspector.shell.root, {f"{KUBELET}/dra_manager_state": checkpoint})
    claims = ResourceClaims(world)
    claims._claim = {"metadata": {"uid": "uid-1"}}
    assert claims._state().prepared == prepared


def test_a_cpuset_is_narrowed(world):
    cgroup = world.allocation.return_value.container.cgroup
    cgroup.cpus, cgroup.cpuset_folder, world.containers.return_value = {4, 5}, "/sys/fs/cgroup/app", [MagicMock()]
    root = write(world.target.inspector.shell.root, {"sys/fs/cgroup/app/cpuset.cpus": "4-5"})
    narrow_cpuset(world)
    assert (root / "sys/fs/cgroup/app/cpuset.cpus").read_text() == "4\n"


def test_without_curl_the_pod_resources_api_is_not_asked(world):
    with pytest.raises(NotRun, match="has no curl"):
        PodResourcesApi().check_node(world)
    with pytest.raises(SuiteError, match="can't execute 'curl'"):
        ask(world.target, "List", Allocatable)
    assert reported_places(world.target) == {}


def test_curl_is_all_that_the_pod_resources_api_takes_of_the_host(world):
    root, message = world.target.inspector.shell.root, bytes(Allocatable(cpus=list(range(200))))
    write(root, {"bin/curl": '#!/bin/sh\ncat "$ROOT/answer"', "answer": FRAME.pack(False, len(message)) + message})
    (root / "bin/curl").chmod(0o755)
    assert ask(world.target, "GetAllocatableResources", Allocatable).cpus == list(range(200))


def test_no_other_step_or_probe_runs_a_program_of_the_host():
    files = (file for top in ("support", "features", "nodespec") for file in (ROOT / top).rglob("*.[ps][yh]"))
    users = {str(file) for file in files if re.search(r"ON_NODE|nsenter|chroot", file.read_text())}
    assert users == {str(ROOT / "support" / name) for name in HOST_PROGRAMS}
