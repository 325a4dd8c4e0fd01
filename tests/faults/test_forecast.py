"""Each forecast is borne out by a real restart. RECORD=1 keeps the readings, which tests/audit replays."""

import json
import lzma
import os
import re
import time

import pytest

from nodespec.local_kubelet import downloaded
from nodespec.proposal import proposal_of
from support.checks.forecast import forecast_of
from support.kubelet.releases import releases
from support.node.saved_reading import save
from tests.audit.test_forecast_replays import RECORDED, assert_as_expected
from tests.faults import restarts
from tests.faults.causes import NODE, container, running
from tests.faults.next_starts import CASES, ROOT, UPGRADES, on_disk
from tests.onlab import tools
from tests.onlab.runs import Command
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import kubectl, objects, on_node, until

RESTART_SECONDS = 15  # The API shows a restarted container at most this long after the kubelet has admitted its pod.


@pytest.fixture(scope="module", autouse=True)
def lab():
    with tools.lab(*restarts.OPTIONS):
        yield


def judged(case, reading):
    assert_as_expected(case, forecast_of(reading, proposal_of(None, None)))
    if os.environ.get("RECORD"):
        (RECORDED / f"{case.name}.json.xz").write_bytes(lzma.compress(save(reading).encode()))


def assert_borne_out(case, outcome):
    assert outcome.verdict == case.verdict, outcome
    assert re.search(case.log, outcome.log), outcome.log


def forecast(folder, *arguments):
    run = Command(folder, "nodespec", "forecast", *arguments, "-o", "json").finish()
    (node,) = json.loads(run.output[run.output.index("{\n") :])["nodes"]
    assert run.code == (node["verdict"] != "safe"), run.output
    return node


def test_the_command_changes_nothing_and_says_the_same_of_a_capture(tmp_path):
    def state():
        return on_node(NODE, f"systemctl show -P MainPID kubelet; cat {ROOT}/config.yaml {ROOT}/cpu_manager_state")

    (policy := tmp_path / "policy.yaml").write_text("topologyManagerPolicy: single-numa-node\n")
    (logs := tmp_path / "logs.yaml").write_text("logging: {format: xml}\n")
    with running("wide", container(resources=guaranteed("7"))):
        before = state(), restarts.containers()
        as_it_is = forecast(tmp_path / "1", NODE)
        assert as_it_is == {"name": NODE, "verdict": "safe", "reasons": [], "notes": []}
        aligned = forecast(tmp_path / "2", NODE, f"--kubelet-config={policy}")
        assert aligned["verdict"] == "drain" and "a real kubelet 1.34.3 has found" in " ".join(aligned["notes"])
        assert Command(tmp_path / "3", "nodespec", "capture", NODE, "-o", str(tmp_path / "c.zip")).finish().code == 0
        assert (state(), restarts.containers()) == before
    assert forecast(tmp_path / "4", f"--from={tmp_path}/c.zip", f"--kubelet-config={policy}") == aligned
    refused = forecast(tmp_path / "5", f"--from={tmp_path}/c.zip", f"--kubelet-config={logs}")
    assert refused["verdict"] == "will-not-start" and refused["reasons"][0].startswith("a real kubelet 1.34.3 says")


@pytest.fixture(scope="class")
def read():
    with running("du", container(resources=guaranteed("2"))), restarts.reading() as read:
        yield read


class TestOneRelease:
    @pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
    def test_a_restart_bears_out_the_forecast_and_its_remedy(self, case, read):
        try:
            with case.damage():
                judged(case, read())
                outcome = restarts.restart()
        finally:
            mended = restarts.restart()
        assert_borne_out(case, outcome)
        assert mended.verdict == "safe", mended
        after = forecast_of(read(), proposal_of(None, None))
        assert (after.verdict, after.notes) == ("safe", [])


def await_release(minor):
    """The table must have the very gates that the kubelet reports, with their defaults."""
    until(lambda: f"v1.{minor}." in objects(f"node/{NODE}")[0]["status"]["nodeInfo"]["kubeletVersion"], "the version")
    metrics = kubectl("get", "--raw", f"/api/v1/nodes/{NODE}/proxy/metrics")
    gates, release = dict(re.findall(r'feature_enabled{name="(\w+)".*} (\d)', metrics)), releases()[minor]
    assert gates.keys() == release.gates.keys()
    assert [name for name, on in gates.items() if release.default(name) not in (None, on == "1")] == []


def start_afresh(minor):
    on_node(NODE, f"systemctl stop kubelet; rm -f {ROOT}/*_state")
    restarts.install(downloaded(minor))
    assert restarts.restart().started
    await_release(minor)


def test_each_upgrade_under_running_pods_does_what_was_forecast():
    new_hash, *spared, with_the_gate, without_it = UPGRADES
    start_afresh(30)
    try:
        with running("du", container(resources=guaranteed("2"))), running("web", container()):
            with restarts.reading() as read:
                restarts.install(downloaded(31))
                judged(new_hash, read())
            before = restarts.containers()
            restarts.restart()
            until(lambda: restarts.outcome_since(before).restarted == {"du", "web"}, "the restarts", RESTART_SECONDS)
            await_release(31)
            before = restarts.containers()
            with restarts.reading() as read:
                for minor, case in enumerate(spared, 32):
                    restarts.install(downloaded(minor))
                    judged(case, read())
                    assert_borne_out(case, restarts.restart(before))
                    await_release(minor)
                with on_disk(featureGates={"DevicePluginCDIDevices": True}):
                    assert restarts.restart(before).verdict == "safe"
                    restarts.install(downloaded(34))
                    refused = read()
                    judged(with_the_gate, refused)
                mended = read()
                with on_disk(featureGates={"DevicePluginCDIDevices": True}):
                    assert_borne_out(with_the_gate, restarts.restart(before))
                judged(without_it, mended)
                assert_borne_out(without_it, restarts.restart(before))
                await_release(34)
            time.sleep(RESTART_SECONDS)
            assert restarts.outcome_since(before).verdict == "safe"
    finally:
        start_afresh(34)
