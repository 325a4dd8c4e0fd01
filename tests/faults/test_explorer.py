"""The explorer leaves a node as it was, whatever ends it, and notices a kubelet that exits."""

import json
import signal

import pytest

from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.snapshot import snapshot

NODE = "worker-1"
# Kills the kubelet once for each pod that gets CPUs for a container `b1`, as a bug in its admission might.
KILLER = r"""
    while sleep 0.5; do
        for pod in $(grep -o '"[0-9a-f-]*":{"b1"' /var/lib/kubelet/cpu_manager_state | cut -d'"' -f2); do
            mkdir "/run/killed-$pod" 2>/dev/null && systemctl kill --kill-whom=main --signal=KILL kubelet
        done
    done
"""


@pytest.fixture(scope="module")
def lab():
    with tools.lab("--nodes=1", "--without=nfd,local-path", "--devices"):
        yield


@pytest.fixture(autouse=True)
def nothing_changes(lab):
    before = snapshot([NODE])
    yield
    assert snapshot([NODE]) == before


def report_in(folder):
    return json.loads((folder / "reports" / "explore.json").read_text())


def kubelet_pid():
    return tools.on_node(NODE, "systemctl show --property=MainPID --value kubelet")


def test_ctrl_c_ends_it_with_what_it_has_done(tmp_path):
    run = Command(tmp_path, "nodespec", "explore", "--seed=1")
    run.await_output(r"Restarting the kubelet(.|\n)* operations")
    run.await_moment(tools.workloads, "a pod")
    run.process.send_signal(signal.SIGINT)
    assert run.finish().code == 0, run.output
    assert report_in(tmp_path)["operations"] > 0


def test_on_a_node_that_is_not_disposable_the_kubelet_is_left_alone(tmp_path):
    before = kubelet_pid()
    run = Command(tmp_path, "nodespec", "explore", "--seed=1", "--minutes=1", "-Ddisposable=no-such=label").finish()
    report = report_in(tmp_path)
    assert report["operations"] > 0 and (report["problems"], report["not_run"]) == ([], {}), run.output
    assert kubelet_pid() == before


def test_a_kubelet_that_exits_is_a_finding_on_which_a_run_fails(tmp_path):
    tools.on_node(NODE, 'systemd-run --quiet --unit=killer sh -c "$1"', KILLER.replace("$", "$$"))
    try:
        run = Command(tmp_path, "nodespec", "explore", "--seed=1", "--minutes=20", "-Das_is=yes")
        tools.until(lambda: "kubelet-exits" in run.output or run.process.poll() is not None, "the finding", 1200)
        run.process.send_signal(signal.SIGINT)
        assert run.finish().code == 1, run.output
        (feature,) = (tmp_path / "reports" / "found").glob("*-kubelet-exits.feature")
        again = Command(tmp_path / "again", "nodespec", "run", str(feature)).finish()
    finally:
        tools.on_node(NODE, "systemctl stop killer")
    assert again.code == 1 and "systemd has had to start the kubelet" in again.output, again.output
