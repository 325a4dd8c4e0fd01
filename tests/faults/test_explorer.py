"""The explorer leaves a node as it was, and keeps to its limits."""

import json
import signal

import pytest

from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.snapshot import snapshot

NODE = "worker-1"


@pytest.fixture(scope="module")
def lab():
    with tools.lab("--nodes=1", "--without=nfd,local-path", "--devices"):
        yield


@pytest.fixture(autouse=True)
def nothing_changes(lab):
    def state():
        """A kubelet that starts deletes its ResourceSlices, which the driver then makes again."""
        return {key: value for key, value in snapshot([NODE]).items() if not key.startswith("ResourceSlice ")}

    before = state()
    yield
    assert state() == before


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
    given = only(NODE), "-Ddisposable=no-such=label"
    run = Command(tmp_path, "nodespec", "explore", "--seed=1", "--minutes=1", *given).finish()
    report = report_in(tmp_path)
    assert report["operations"] > 0 and (report["problems"], report["not_run"]) == ([], {}), run.output
    assert kubelet_pid() == before
