"""Starting and collecting a Job on the stand-in for the API server. Each test says how the Job's pods end."""

import json

import pytest

from nodespec.in_cluster import collecting, starting, storage
from nodespec.in_cluster.account import JOB_LABEL
from nodespec.in_cluster.watching import INDEX
from support.cluster.kinds import CLUSTER_ROLE, CLUSTER_ROLE_BINDING, JOB, NAMESPACE, NODE, POD, labels_of
from support.errors import BadInput, SuiteError
from support.report import files
from support.report.spool import Spool
from tests.report.builders import SAMPLE, report
from tests.standin.builders import workspace_on
from tests.standin.server import Refusal

AUDIT = ("--tags=@AUDIT-01", "--each-node", "--shards=2")
KILLED = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "cannot pull runner:1"}}


@pytest.fixture
def start(server, command, monkeypatch, tmp_path):
    """Starts a run. A shard that is given a list passes on those nodes, and any other has that container state."""

    def run(*shards, words=AUDIT, **settings):
        workspace = workspace_on(server, runner_image="runner:1", reports=tmp_path, **settings)
        monkeypatch.setattr(starting, "check_input", lambda userdata: None)
        monkeypatch.setattr(starting, "connect", lambda settings: workspace)
        collect = collecting.collect

        def play(cluster, settings, job, plan):
            assert plan == collecting.plan_of(cluster, job)
            for index, shard in enumerate(shards):
                end_shard(server, job, plan, index, shard)
            ended = sum("waiting" not in shard for shard in shards)
            server.add(job | {"status": {"succeeded": ended}})
            return collect(cluster, settings, job, plan)

        monkeypatch.setattr(collecting, "collect", play)
        return starting.run(*command(*words), at_a_time=4)

    return run


def end_shard(server, job, plan, index, shard):
    if isinstance(shard, list):
        results = [plan.selection[0].blank.model_copy(update={"outcome": "passed", "node": name}) for name in shard]
        storage.store(server.cluster(), job, index, storage.Stored(report(*results), None))
        return
    metadata = {"namespace": job["metadata"]["namespace"], "labels": labels_of(job), "annotations": {INDEX: str(index)}}
    status = {"phase": "Pending" if "waiting" in shard else "Failed"}
    status["containerStatuses"] = [{"name": "nodespec", "state": shard}]
    server.add(POD.manifest(f"shard-{index}", metadata=metadata, spec={}, status=status))


def left(server):
    return [
        name for kind in (JOB, NAMESPACE, CLUSTER_ROLE, CLUSTER_ROLE_BINDING) for name in server.names(kind, JOB_LABEL)
    ]


def made(server, kind):
    return next(each.body for each in server.writes if (each.verb, each.kind) == ("create", kind))


def outcomes(folder):
    return {each.node: each.outcome for each in files.load(folder).scenarios}


def test_the_shards_reports_become_one_and_nothing_stays(start, server, tmp_path):
    assert start(["a", "c"], ["b"]) == 0
    assert (outcomes(tmp_path), left(server)) == (dict.fromkeys("abc", "passed"), [])


def test_a_shard_that_dies_costs_its_own_nodes(start, server, tmp_path):
    assert start(KILLED, ["b"]) == 1
    assert outcomes(tmp_path) == {"a": "error", "b": "passed", "c": "error"}
    assert files.load(tmp_path).problems == [
        "shard 0 has no report: its pod ended with exit code 137 (OOMKilled). These nodes were not judged: a, c"
    ]
    assert left(server) == []


def test_a_node_that_its_shard_left_out_is_no_pass(start, tmp_path):
    assert start(["a"], ["b"]) == 1
    assert outcomes(tmp_path)["c"] == "error"


def test_a_shard_that_cannot_start_costs_its_own_nodes(start, tmp_path):
    assert start(["a", "c"], NO_IMAGE) == 1
    assert "cannot pull runner:1" in files.load(tmp_path).problems[0]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (NO_IMAGE, "cannot pull runner:1.*runner_image"),
        ({"terminated": {"exitCode": 2, "message": "Context x\nnodespec: other features\n"}}, "^other features$"),
    ],
)
def test_what_stops_every_shard_gets_one_message(start, server, state, message):
    with pytest.raises(BadInput, match=message):
        start(state, state)
    assert left(server) == []


def test_a_missing_permission_is_named_before_anything_is_made(start, server):
    server.forbid(JOB, CLUSTER_ROLE, verbs=["create"])
    with pytest.raises(BadInput, match=r"lack: create jobs\.batch; create clusterroles"):
        start()
    assert server.writes == []


def test_a_refused_job_leaves_nothing(start, server):
    def refuse(request):
        if (request.verb, request.kind) == ("create", JOB):
            raise Refusal(403, "exceeded quota")

    server.hooks.append(refuse)
    with pytest.raises(SuiteError, match="exceeded quota"):
        start()
    assert left(server) == []


def test_the_job_gets_no_right_that_the_caller_lacks(start, server):
    server.forbid(NODE, verbs=["patch", "create", "delete"])
    start(["a", "c"], ["b"])
    rules = made(server, CLUSTER_ROLE)["rules"]
    assert [rule["verbs"] for rule in rules if rule["resources"] == ["nodes"]] == [["get", "list", "watch"]]


def test_with_an_account_only_the_job_is_made_and_removed(start, server):
    assert start(["a", "c"], ["b"], runner_account="default/own") == 0
    assert {each.kind.name for each in server.writes} == {"Job", "ConfigMap"}
    assert (server.names(JOB), server.names(NAMESPACE)) == ([], ["default"])


def test_the_job_stays_if_the_report_cannot_be_saved(start, server, tmp_path):
    (tmp_path / "runs").touch()
    assert start(["a", "c"], ["b"]) == 1
    assert len(server.names(JOB)) == 1


def test_the_job_keeps_off_a_node_that_it_may_disrupt(start, server):
    start(KILLED, words=["--tags=@HOST-01"])
    assert '"NotIn", "values": ["c"]' in json.dumps(made(server, JOB))


def test_it_is_refused_if_no_such_node_is_left(start, server):
    with pytest.raises(BadInput, match="needs a node that the run does not disrupt"):
        start(words=["--tags=@HOST-01"], disposable="all")
    assert server.writes == []


def test_a_large_report_is_stored_in_parts(server, monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "PART_BYTES", 500)
    job, cluster = server.add(JOB.manifest("job")), server.cluster()
    storage.store(cluster, job, 3, storage.Stored(files.load(SAMPLE), "no image"))
    assert len(server.writes) > 2 and server.writes[-1].body["metadata"]["name"] == "job-3-0"
    assert storage.fetch(cluster, job, 0, Spool()) is None
    fetched = storage.fetch(cluster, job, 3, Spool())
    files.save(fetched.report, tmp_path)
    assert (files.load(tmp_path), fetched.bad_input) == (files.load(SAMPLE), "no image")
