"""What the tests of --cri, --kubeadm and --supervised-kubelet share. RECORD=1 keeps readings for tests/audit."""

import json
import lzma
import os
import re
from contextlib import contextmanager

import pytest

from support.node.saved_reading import save
from tests.audit.test_node_setups import RECORDED
from tests.faults.cases import locations
from tests.faults.causes import DU, NODE, container, running
from tests.faults.watcher import watching
from tests.onlab.runs import Command
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import on_node

LEAN = ("--nodes=1", "--without=nfd,local-path")
NEXT_START = {"AUDIT-06/1", "AUDIT-06/2", "AUDIT-06/3"}
OF_PINNED_PODS = {"AUDIT-01/1", "AUDIT-02/1", "AUDIT-04/1", "AUDIT-07/1", "AUDIT-08/1", "AUDIT-09/1", "AUDIT-09/2"}


def crio_options():
    if not (folder := os.environ.get("CRIO_BIN")):
        pytest.skip("needs CRIO_BIN, a folder with CRI-O's programs crio and pinns")
    return "--cri=crio", f"--binaries={folder}"


@contextmanager
def pinned_and_shared_pods():
    with running("du", container(resources=guaranteed("2"))), running("web", container(), hostNetwork=False):
        yield


def scope_of(pod):
    """CRI-O names the cgroup of its monitor after the container too."""
    return on_node(NODE, 'find /sys/fs/cgroup/kubepods.slice -type d -name "*$1.scope"', pod.container_id).strip()


def keep(name):
    if os.environ.get("RECORD"):
        with watching() as read:
            (RECORDED / f"{name}.json.xz").write_bytes(lzma.compress(save(read()).encode()))


def _of_the_node(folder, *arguments):
    run = Command(folder, "nodespec", *arguments, NODE, "-o", "json").finish()
    (node,) = json.loads(run.output[run.output.index("{\n") :])["nodes"]
    return node


def findings(folder):
    return _of_the_node(folder, "show")["findings"]


def forecast(folder, *arguments):
    return _of_the_node(folder, "forecast", *arguments)


def audit(folder, tags="@audit"):
    return Command(folder, "nodespec", "run", f"--tags={tags}").finish()


def scenarios(folder, *cases):
    run = Command(folder, "behave", *locations(cases)).finish()
    assert run.outcomes.keys() == set(cases), run.output
    return run


def having(outcome, run):
    return {case for case, its in run.outcomes.items() if its == outcome}


def assert_healthy(folder, must_pass):
    assert (found := findings(folder / "show")) == [], found
    run = audit(folder / "audit")
    assert run.code == 0 and having("passed", run) >= must_pass, run.output
    return run


def assert_a_quota_is_found_and_mended(folder, name):
    on_node(NODE, 'echo 50000 100000 > "$1/cpu.max"', scope_of(DU))
    keep(name)
    (found,) = findings(folder / "show")
    assert found["offender"] == "cpu.max of default/du/app"
    run = audit(folder / "audit", "@AUDIT-09")
    assert having("failed", run) == {"AUDIT-09/2"}, run.output
    on_node(NODE, 'echo "$1" > "$2"', *re.search(r'write "(.+)" to (\S+)$', found["remedy"]).groups())
    assert findings(folder / "mended") == []
