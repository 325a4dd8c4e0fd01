"""A capture is judged as its nodes are, keeps no secret, and passes nothing that it lacks."""

import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from support.bundles import capture, side_by_side
from support.bundles.bundle import open_bundle
from support.bundles.storage import SharedFile
from support.catalog import SUBJECTS, Settings
from support.checks.exclusive import EXCLUSIVE
from support.checks.quota import NO_QUOTA
from support.engine import run
from support.engine.run import Run, connect
from support.errors import NotCaptured, TooFewNodes
from support.kube.kinds import NAMESPACE, PRIORITY_CLASS
from support.subjects.audit.judged_node import stored_result_of
from tests.admission.machines import container, write_manifest
from tests.audit.audits import audit, damaged, findings
from tests.audit.nodes import Node
from tests.audit.offline import no_download  # noqa: F401
from tests.audit.test_recorded import recorded
from tests.bundles.archives import write
from tests.bundles.sources import captured
from tests.faults.accounts import FAULTS
from tests.standin.builders import node as node_object
from tests.standin.builders import run_on
from tests.standin.live_nodes import named, read_from, server_of

FORMAT_1 = Path(__file__).with_name("format-1")
CRITERIA = """\
Feature: Mine
  Background:
    Given the pods that already run with "app=du" in "default"
  @MINE-01
  Scenario: Containers
    Then no other container may run on the CPUs of each container
    And nobody else has a sibling of their CPUs
  @MINE-02
  Scenario: Interrupts
    Then no movable interrupt goes to the CPUs of each container
  @MINE-03
  Scenario: A short sample
    Then over 2 seconds, others take at most 5% of each of the CPUs of each container
  @MINE-04
  Scenario: A long one
    Then over 1 minute, others take at most 5% of each of the CPUs of each container
"""
SECRET = """\
Feature: Mine
  Scenario: Redacted
    Then every given node has no kernel argument "rootpw=hush1"
"""


@pytest.fixture
def live(monkeypatch):
    def serve(**nodes):
        nodes = {name: named(name, node) for name, node in nodes.items()}
        server = server_of(nodes)
        server.readings, _ = read_from(nodes, monkeypatch.setattr)
        monkeypatch.setattr(run, "Connection", lambda *_: server)
        return server

    return serve


def in_processes(monkeypatch):
    monkeypatch.setattr(side_by_side, "NODES_FOR_A_PROCESS", 1)
    monkeypatch.setattr(side_by_side.os, "cpu_count", lambda: 2)


def run_from(path, **settings):
    return Run(connect(Settings(bundle=path, **settings)), subjects=SUBJECTS)


def changed(path, name, change):
    with zipfile.ZipFile(path) as archive:
        files = {each: archive.read(each) for each in archive.namelist()}
    files[name] = change(json.loads(files[name]))
    files[name] = files[name] if isinstance(files[name], bytes) else json.dumps(files[name]).encode()
    return write(path.with_name("changed.zip"), files)


def test_a_capture_gets_the_findings_of_the_live_audit(tmp_path, live, command):
    server = live(a=Node(), b=damaged())
    code, said = command("capture", "-Dnodes=all", "-o", "both.zip")
    assert code == 0 and "Wrote both.zip: 2 nodes" in said
    assert server.readings == {"a": 2, "b": 3}  # What a sample has found takes a second one.
    assert (server.names(PRIORITY_CLASS), server.names(NAMESPACE)) == ([], ["default"])
    on_the_nodes = audit(run_on(server, isolated="all", timeout_scale=1))
    offline = audit(run_from(tmp_path / "both.zip", isolated="all"))
    assert findings(offline) == findings(on_the_nodes)
    assert {case: each.outcome for case, each in offline.items()} == {
        case: each.outcome for case, each in on_the_nodes.items()
    }
    assert sum(each.outcome == "failed" for each in offline.values()) >= 8


@pytest.mark.parametrize("fault", [each for each in FAULTS if each.case], ids=lambda fault: fault.name)
def test_a_capture_of_a_real_node_fails_where_its_fault_is(tmp_path, fault):
    with (tmp_path / "c.zip").open("wb") as file, capture.writing(file) as writer:
        writer.add(replace(recorded(fault.name), before=None))  # Those readings have no second sample.
    result = audit(run_from(tmp_path / "c.zip"))[fault.case]
    assert result.outcome == "failed" and re.search(fault.first, result.reason)


def test_processes_side_by_side_find_the_same(tmp_path, monkeypatch):
    path = captured(tmp_path / "c.zip", *(named(name, damaged() if name == "c" else Node()) for name in "abcd"))
    alone = audit(run_from(path))
    in_processes(monkeypatch)
    assert findings(audit(run_from(path))) == findings(alone) != []


@pytest.mark.parametrize(
    "words",
    [
        "show --from=c.zip",
        "show --from=c.zip -o json",
        "forecast --from=c.zip -o json",
        "fit --from=c.zip -f du.yaml -o json",
        "compare healthy.zip c.zip",
    ],
)
def test_processes_side_by_side_say_the_same(tmp_path, monkeypatch, command, words):
    captured(tmp_path / "healthy.zip", *(named(name, Node()) for name in "abcd"))
    path = captured(tmp_path / "c.zip", *(named(name, damaged() if name == "c" else Node()) for name in "abcd"))
    changed(path, "nodes/b/reading.json", lambda _: b"{").replace(path)
    write_manifest(tmp_path / "du.yaml", container("du", 2))
    alone = command(*words.split())
    in_processes(monkeypatch)
    assert command(*words.split()) == alone
    assert alone[0] == 1 and "reading.json" in alone[1]


def test_why_a_node_is_not_judged_comes_whole_from_another_process(monkeypatch):
    in_processes(monkeypatch)
    errors = [NotCaptured("its interrupts"), TooFewNodes("b is not Ready", {"b": "is not Ready"})]
    found = side_by_side.side_by_side(lambda error: error, errors)
    assert [(repr(each), vars(each)) for each in found] == [(repr(each), vars(each)) for each in errors]


def test_a_process_does_not_move_the_position_of_another(tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"abcdefgh")
    file = SharedFile(tmp_path / "file")
    file.seek(2)
    in_processes(monkeypatch)
    assert b"cd" in list(side_by_side.side_by_side(file.read, [2, 2]))
    assert file.read() == b"cdefgh"


def test_a_node_that_could_not_be_read_is_not_judged(tmp_path, live, command, judge):
    live(a=Node()).add(node_object("b", ready=False))
    assert command("capture", "a", "b", "-o", "c.zip")[0] == 1
    code, results = judge("c.zip")
    assert (code, results["AUDIT-01/1"]["outcome"]) == (1, "passed")
    assert results["AUDIT-01/1"]["unjudged"] == {"b": "could not be captured: is not Ready"}


def test_a_capture_that_fails_leaves_the_old_file(tmp_path, live, command):
    live().add(node_object("b", ready=False))
    (tmp_path / "c.zip").write_text("old")
    code, said = command("capture", "b", "-o", "c.zip")
    assert code == 2 and "no node could be read" in said
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("c.zip", "old")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a", "name the file to write with -o"),
        ("-o c.zip", "name a node"),
        ("a -o gone/c.zip", "cannot write gone/c.zip: No such file"),
        ("a -o .", "it is not a regular file"),
        ("a -o c.zip --seconds=0", "--seconds takes 1 to"),
        ("b -o c.zip", "there is no node 'b'"),
        ("a --script", "leave out the node's name"),
    ],
)
def test_bad_input_is_named_before_anything_is_made(live, command, arguments, message):
    server = live(a=Node())
    code, said = command("capture", *arguments.split())
    assert (code, server.writes) == (2, []) and message in said


def test_no_secret_is_in_it_and_none_is_taken_for_another_value(tmp_path, judge):
    node = Node(staticPodURL="https://u:hush2@h/pods")
    node.files["/proc/cmdline"] = "ro rootpw=hush1"
    node.du["spec"]["containers"][0]["env"] = [{"name": "A", "value": "hush3"}]
    with zipfile.ZipFile(captured(tmp_path / "c.zip", node)) as archive:
        assert not any(b"hush" in archive.read(name) for name in archive.namelist())
    (tmp_path / "mine.feature").write_text(SECRET)
    code, results = judge("c.zip", "mine.feature")
    assert (code, [each["reason"] for each in results.values()]) == (1, ["the bundle lacks a value that was redacted"])


def test_a_users_criteria_about_running_pods(tmp_path, judge):
    node = Node()
    node.du["metadata"]["labels"]["app"] = "du"
    node.interrupt(30, "eth0-rx-1", "2")
    (tmp_path / "mine.feature").write_text(CRITERIA)
    _, results = judge(captured(tmp_path / "c.zip", node, named("b", Node())), "mine.feature")
    assert [each["outcome"] for each in results.values()] == ["passed", "failed", "passed", "not-run"]
    assert "--seconds 60" in results["MINE-04/1"]["reason"]


def test_each_node_gets_its_own_results_and_isolation_goes_by_its_labels(tmp_path, nodespec):
    path = captured(tmp_path / "c.zip", named("a", damaged()), named("b", damaged()))
    nodespec("run", "--from", path, "--each-node", "--jobs=1", "--tags=@ISO-02", "-Disolated=kubernetes.io/hostname=b")
    found = json.loads((tmp_path / "reports/report.json").read_text())
    assert [(each["node"], each["outcome"], each["applies"]) for each in found["scenarios"]] == [
        ("a", "not-run", False),
        ("b", "failed", True),
    ]
    assert ([each["name"] for each in found["views"]], found["problems"]) == (["b"], [])


def test_show_answers_for_a_pod(tmp_path, show):
    view = show(captured(tmp_path / "c.zip", named("a", Node()), damaged()), "--pod=default/du")
    assert (view["name"], view["pod"], view["sample_seconds"]) == ("worker-1", "default/du", 2)
    assert view["findings"][0]["kind"] == "stolen-time"


def test_what_had_only_just_begun_is_neither_a_finding_nor_a_pass():
    node = Node()
    before = node.reading()
    node.cgroup_file(node.du, "cpu.max", "1000 100000")
    node.cgroup_file(node.pod("new", "4-5", started=999), "cpuset.cpus.effective", "0,4-5")
    later = node.reading(before)
    for check, reading in ((NO_QUOTA, later), (EXCLUSIVE, node.reading(replace(later, before=None)))):
        result = stored_result_of(check, reading, lambda reading=reading: reading.before)
        assert result.causes == [] and result.gaps[0].startswith("this had only just begun")


def test_a_probe_that_an_older_capture_did_not_run_is_a_gap(tmp_path):
    def forget(index):
        return index | {"probes": [name for name in index["probes"] if name != "receive_queues"]}

    results = audit(run_from(changed(captured(tmp_path / "c.zip", Node()), capture.INDEX, forget), isolated="all"))
    assert (results["ISO-06/1"].outcome, results["ISO-02/1"].outcome) == ("not-run", "passed")
    assert "worker-1" in results["ISO-06/1"].unjudged


@pytest.mark.parametrize(
    "damage",
    [lambda saved: b"{", lambda saved: saved | {"pods": [{}]}, lambda saved: saved | {"tallies": ["tally\tT", ""]}],
)
def test_a_damaged_reading_costs_only_its_node(tmp_path, damage):
    path = changed(captured(tmp_path / "c.zip", Node(), named("b", Node())), "nodes/b/reading.json", damage)
    result = audit(run_from(path))["AUDIT-01/1"]
    assert result.outcome == "passed" and result.unjudged["b"].startswith("cannot be read: ")


def test_a_later_format_is_refused(tmp_path, command):
    path = changed(captured(tmp_path / "c.zip", Node()), capture.INDEX, lambda index: {"format": 2})
    code, said = command("show", "--from", path)
    assert code == 2 and "has format 2" in said and "upgrade it" in said


def test_format_1_still_opens():
    """That folder is a capture as version 1 wrote it, unpacked. It is never written anew."""
    (source,) = open_bundle(FORMAT_1).nodes.values()
    assert source.reading().sample.seconds > 0
    results = audit(run_from(FORMAT_1, isolated="all"))
    assert {"wrong-quota", "interrupt", "packet-steering", "stolen-time", "config-drift"} <= {
        each.kind for result in results.values() for each in result.findings
    }
