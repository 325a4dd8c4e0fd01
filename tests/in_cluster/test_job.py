"""Starting and collecting a Job on the stand-in for the API server. Each test says how the Job's pods end."""

import base64
import gzip
import json
import re
from contextlib import suppress

import pytest

from nodespec import behave_loader
from nodespec.commands import revoke, shard
from nodespec.in_cluster import collector, storage, submit
from nodespec.in_cluster.account import JOB_LABEL
from nodespec.in_cluster.job_watcher import INDEX
from nodespec.in_cluster.plan import KEY
from support.catalog import load_settings
from support.errors import BadInput, SuiteError
from support.kube.kinds import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    JOB,
    NAMESPACE,
    NODE,
    POD,
    SECRET,
    SERVICE_ACCOUNT,
    Kind,
    labels_of,
    name_of,
)
from support.report import files
from support.report.model import Operator, Provenance
from support.report.spool import Spool
from support.run.selection import result_of, select
from tests.report.builders import SAMPLE, report
from tests.standin.builders import workspace_on
from tests.standin.server import Refusal

AUDIT = ("--tags=@AUDIT-01", "--each-node", "--shards=2")
KILLED = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "cannot pull runner:1"}}
SERVICE = Kind("v1", "Service", "services")
MORE_KINDS = """\
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: planted-word}}
---
{apiVersion: v1, kind: Service, metadata: {name: du}, spec: {ports: [{port: 80}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: du}
rules: [{apiGroups: [''], resources: [endpoints], resourceNames: [x, z], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: du}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
"""


@pytest.fixture
def start(server, command, monkeypatch, tmp_path):
    """Starts a run. Each shard is the nodes on which it passes, its container's state, or a function that plays it."""

    def run(*shards, words=AUDIT, **settings):
        workspace = workspace_on(server, runner_image="runner:1", reports=tmp_path, **settings)
        monkeypatch.setattr(submit, "check_input", lambda userdata: None)
        monkeypatch.setattr(submit, "connect", lambda settings: workspace)
        collect = collector.collect

        def play(cluster, settings, job, plan):
            assert plan == collector.plan_of(cluster, job)
            for index, end in enumerate(shards):
                end(job, plan, index) if callable(end) else end_shard(server, job, plan, index, end)
            ended = sum(end != NO_IMAGE for end in shards)
            server.add(job | {"status": {"succeeded": ended}})
            return collect(cluster, settings, job, plan)

        monkeypatch.setattr(collector, "collect", play)
        return submit.run(*command(*words), ["nodespec", "run"], at_a_time=4)

    return run


@pytest.fixture
def more_kinds(server, team):
    server.kinds.add(SERVICE)
    (team / "pods/du.yaml").write_text((team / "pods/du.yaml").read_text() + MORE_KINDS)


def end_shard(server, job, plan, index, end):
    if isinstance(end, list):
        results = [plan.selection[0].blank.model_copy(update={"outcome": "passed", "node": name}) for name in end]
        own = Provenance(operator=Operator(user="the-account"))
        storage.store(server.cluster(), job, index, storage.Stored(report(*results, provenance=own), None))
        return
    metadata = {"namespace": job["metadata"]["namespace"], "labels": labels_of(job), "annotations": {INDEX: str(index)}}
    status = {"phase": "Pending" if "waiting" in end else "Failed"}
    status["containerStatuses"] = [{"name": "nodespec", "state": end}]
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
    asked = files.load(tmp_path).provenance
    assert (asked.shard_users, asked.selection["tags"]) == (["the-account"], "@AUDIT-01")
    assert asked.operator.login and "features/audit/pinned_pods.feature" in asked.files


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
    assert len(server.names(JOB, JOB_LABEL)) == 1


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


def readable(text):
    """The text, and all that base64 and gzip hide in it."""
    for word in re.findall(r"[\w+/]{16,}=*", text):
        with suppress(ValueError):
            content = base64.b64decode(word)
            text += readable((gzip.decompress(content) if word.startswith("H4sI") else content).decode())
    return text


@pytest.mark.parametrize("account", [None, "default/own"])
def test_a_manifests_secret_is_only_ever_in_a_secret(start, server, more_kinds, account):
    start(["a"], words=["own"], runner_account=account)
    assert {each.kind for each in server.writes if "planted-word" in readable(json.dumps(each.body))} == {SECRET}
    assert made(server, SECRET)["metadata"]["ownerReferences"][0]["name"] == name_of(made(server, JOB))


def test_the_job_may_create_what_its_manifests_hold(start, server, more_kinds):
    start(["a"], words=["own"])
    granted = {
        (verb, resource, *rule.get("resourceNames", []))
        for rule in made(server, CLUSTER_ROLE)["rules"]
        for verb in rule["verbs"]
        for resource in rule["resources"]
    }
    assert {(verb, it) for verb in ("create", "list", "watch", "delete") for it in ("services", "secrets")} <= granted
    assert {("get", "endpoints", "x"), ("get", "endpoints", "z"), ("bind", "clusterroles", "view")} <= granted


def test_without_such_a_manifest_it_may_read_no_secret(start, server, team):
    start(["a"], words=["own"])
    assert "secrets" not in json.dumps(made(server, CLUSTER_ROLE))


def test_a_kind_that_the_caller_cannot_grant_is_refused_before_anything_is_made(start, server, more_kinds):
    server.forbid(SERVICE, verbs=["create"])
    with pytest.raises(BadInput, match=r"lack: create services, for the Service du of \S*pods/du.yaml$"):
        start(words=["own"])
    assert server.writes == []


def test_both_jobs_keep_to_the_runners_nodes(start, server):
    start(["a", "c"], ["b"], tolerations="a", runner_node_selector="kubernetes.io/arch=arm64", runner_tolerations="b")
    jobs = [each.body for each in server.writes if (each.verb, each.kind) == ("create", JOB)]
    assert len(jobs) == 2
    for pod in (job["spec"]["template"]["spec"] for job in jobs):
        assert pod["nodeSelector"] == {"kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64"}
        assert [each["key"] for each in pod["tolerations"]] == ["a", "b"]


def test_the_account_goes_when_the_last_shard_has_ended(start, server, monkeypatch):
    def nobody_collects(job, plan, index):
        (account,) = [each for each in server.all(SERVICE_ACCOUNT) if name_of(each) == name_of(job)]
        (owner,) = [it for it in server.all(JOB) if name_of(it) == account["metadata"]["ownerReferences"][0]["name"]]
        assert owner["spec"]["ttlSecondsAfterFinished"] == 0
        assert owner["spec"]["activeDeadlineSeconds"] > job["spec"]["activeDeadlineSeconds"]

        metadata = {"namespace": name_of(job), "labels": labels_of(job)}
        cleaning_up = POD.manifest("shard-0", metadata=metadata, status={"phase": "Running"})
        overdue = job | {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}
        events = [
            lambda: (server.add(cleaning_up), server.add(overdue)),
            lambda: end_shard(server, job, plan, index, KILLED),
        ]

        def sleep(seconds):
            assert server.names(CLUSTER_ROLE_BINDING) == [name_of(job)]
            events.pop(0)()

        with monkeypatch.context() as patch:
            patch.setattr(revoke.time, "sleep", sleep)
            revoke.revoke(server.cluster(), name_of(job))
        assert events == server.names(CLUSTER_ROLE_BINDING) == []

    assert start(nobody_collects, words=AUDIT[:1]) == 1


@pytest.mark.parametrize(("gone", "given"), [(["a"], ["c"]), (["a", "c"], [])])
def test_a_shard_goes_on_without_a_node_that_has_vanished(start, server, monkeypatch, tmp_path, gone, given):
    def run_with(config, args, invocation, is_shard):
        settings = load_settings(config.userdata, {})
        assert settings.node_names == given
        blank = result_of(select(config, behave_loader.read_features(config))[0], "passed")
        return invocation.conclude(report(blank.model_copy(update={"node": "c"})), settings, {}, None)

    def late(job, plan, index):
        for name in gone:
            server.cluster().delete(server.cluster().get(NODE, name))
        (tmp_path / KEY).write_bytes(base64.b64decode(plan.packed()))
        variables = {"JOB_NAMESPACE": name_of(job), "JOB_NAME": name_of(job), "JOB_UID": job["metadata"]["uid"]}
        for name, value in (variables | {"JOB_COMPLETION_INDEX": index, "NODESPEC_PLAN": tmp_path / KEY}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(shard, "connect", lambda settings: workspace_on(server))
        monkeypatch.setattr(shard.run, "run_with", run_with)
        assert shard.main(None) == 0

    assert start(late, ["b"]) == 1
    assert outcomes(tmp_path) == dict.fromkeys("abc", "passed") | dict.fromkeys(gone, "error")
    assert files.load(tmp_path).problems[0].endswith(f"were not judged: {', '.join(gone)}")


def test_a_job_that_cannot_be_removed_leaves_the_verdict_alone(start, server, tmp_path, capfd):
    assert start(["a", "c"], lambda *its: (end_shard(server, *its, ["b"]), server.forbid(JOB, verbs=["delete"]))) == 0
    assert files.load(tmp_path).verdict == "pass" and "is left" in capfd.readouterr().err
