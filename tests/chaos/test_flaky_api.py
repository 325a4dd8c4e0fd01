"""An API server that fails is ridden out, or ends a scenario as an error. It never makes one pass or fail."""

import os
import random
import threading

import pytest
import yaml

from tests.chaos.aftermath import expire_leases
from tests.faults import sabotage
from tests.onlab.proxy import ANSWER_LOST, CUT, UNANSWERED, proxied
from tests.onlab.runs import SEED, Command, only
from tests.onlab.tools import kubectl, workloads

pytestmark = pytest.mark.usefixtures("nothing_changes")

# Each token says that it is about to expire, and is revoked when the next but one is made.
LOGIN = """
    cd "$1"; echo >> logins; n=$(wc -l < logins)
    kubectl create secret generic -n bystander "login-$n" >&2
    kubectl delete secret -n bystander --ignore-not-found "login-$((n - 2))" >&2
    token=$(kubectl create token -n bystander nfd --bound-object-kind=Secret --bound-object-name="login-$n")
    printf '{"apiVersion": "%s", "kind": "ExecCredential", "status": {"token": "%s", "expirationTimestamp": "%s"}}' \\
        "$2" "$token" "$(date -u -d '5 seconds' +%FT%TZ)"
"""


def test_a_run_rides_out_every_kind_of_failed_request(tmp_path):
    chance = random.Random(SEED)

    def spoil(line, body):
        if line.startswith("GET /version"):
            return None  # A server that is silent at first contact counts as bad input.
        if "watch=true" in line:
            return chance.choice([CUT, CUT, 500, None])
        if line.startswith("PATCH") and "resourceVersion" in body and chance.random() < 0.4:
            return 409
        if not line.startswith("GET") and chance.random() < 0.25:
            return ANSWER_LOST
        return chance.choice([429, 500, 503, UNANSWERED, CUT]) if chance.random() < 0.12 else None

    with proxied(spoil) as proxy:
        tags = "--tags=@CPU-23 or @CPU-08 or @NFD-07"
        run = Command(tmp_path, "nodespec", "run", tags, only("worker-1"), env=proxy.env).finish()
    assert set(proxy.spoiled) == {409, 429, 500, 503, UNANSWERED, ANSWER_LOST, CUT}
    assert set(run.outcomes.values()) == {"passed"}, run.output
    assert run.code == 0, run.output


def test_a_deadline_that_passes_amid_failures_blames_nobody(tmp_path):
    """The master is frozen, as if it too were cut off, so the labels never come."""
    watches = []

    def spoil(line, _):
        if "/nodes?" in line and "watch=true" in line:
            watches.append(line)
            return CUT
        return 503 if "/nodes?" in line and len(watches) == 1 and not watches.append(line) else None

    with proxied(spoil) as proxy, sabotage.frozen("nfd-master")(None):
        run = Command(tmp_path, "behave", "--tags=@NFD-01", "-Dtimeout_scale=0.25", only("worker-2"), env=proxy.env)
        result = run.finish().results["NFD-01/1"]
    assert result["outcome"] == "error", run.output
    assert "a deadline passed while the API server was failing" in result["reason"]


def test_an_outage_that_lasts_ends_the_run_and_the_next_one_tells(tmp_path):
    outage = threading.Event()
    with proxied(lambda *_: UNANSWERED if outage.is_set() else None) as proxy:
        run = Command(tmp_path, "behave", "--tags=@CPU-03", "-Dtimeout_scale=0.2", only("worker-1"), env=proxy.env)
        run.await_moment(workloads, "its first pod")
        outage.set()
        assert run.finish().code == 1
    assert run.outcomes == {"CPU-03/1": "error", "CPU-03/2": "not-run", "CPU-03/3": "not-run"}

    expire_leases()
    doctor = Command(tmp_path / "doctor", "nodespec", "doctor", "--tags=@CPU-03").finish()
    assert f"Run {run.report['run']} has left things behind" in doctor.output
    assert Command(tmp_path / "clean", "nodespec", "clean").finish().code == 0


def test_tokens_that_expire_are_renewed(tmp_path):
    version = "client.authentication.k8s.io/v1"
    plugin = {"apiVersion": version, "command": "sh", "args": ["-ec", LOGIN, "login", str(tmp_path), version]}
    plugin["env"] = [{"name": "KUBECONFIG", "value": os.environ["KUBECONFIG"]}]
    config = yaml.safe_load(kubectl("config", "view", "--flatten"))
    config["users"][0]["user"] = {"exec": plugin | {"interactiveMode": "Never"}}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    env = os.environ | {"KUBECONFIG": str(tmp_path / "kubeconfig")}
    run = Command(tmp_path, "behave", "--tags=@CPU-05", only("worker-1"), env=env).finish()
    kubectl("delete", "secrets", "-n", "bystander", "--all")
    assert run.outcomes == {"CPU-05/1": "passed"}, run.output
    assert len((tmp_path / "logins").read_text()) > 2, "its first token was revoked during the run"
