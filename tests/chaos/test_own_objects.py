"""What a user's step makes, of whatever kind, goes with the scenario or with `clean`."""

import pytest

from tests.chaos.aftermath import expire_leases
from tests.onlab.runs import Command, only
from tests.onlab.tools import RUN_LABEL, objects

pytestmark = pytest.mark.usefixtures("nothing_changes")
FEATURE = """Feature: A user's own objects
  @OWN-01
  Scenario: Made and removed
    When my pod and my deployment run

  @OWN-02
  Scenario: Made and abandoned
    When my pod and my deployment run
    And I hang
"""
STEPS = """
import time

from behave import when

from support.deadlines import Wait

@when("my pod and my deployment run")
def run(context):
    world = context.world
    app = {"name": "app", "image": world.workspace.settings.image, "command": ["sleep", "600"]}
    app["resources"] = {"limits": {"cpu": "100m", "memory": "50Mi"}}
    spec = {"nodeName": world.target.name, "terminationGracePeriodSeconds": 1, "containers": [app]}
    name = world.workspace.name("mine")
    pod = world.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    deployment = world.create({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template},
    })
    for made, runs in (
        (pod, lambda now: now["status"]["phase"] == "Running"),
        (deployment, lambda now: now["status"].get("readyReplicas")),
    ):
        assert runs(world.cluster.until(made, runs, Wait.POD_START))

@when("I hang")
def hang(context):
    open(context.config.userdata["reports"] + ".hanging", "w").close()
    time.sleep(600)
"""


def test_a_users_pod_and_deployment_go_even_if_the_run_is_killed(tmp_path):
    (tmp_path / "own/steps").mkdir(parents=True)
    (tmp_path / "own/own.feature").write_text(FEATURE)
    (tmp_path / "own/steps/own_steps.py").write_text(STEPS)
    arguments = (str(tmp_path / "own"), "--stop", only("worker-1"), "-Dnamespace=default")
    run = Command(tmp_path, "nodespec", "run", *arguments)
    run.await_moment((tmp_path / "reports.hanging").exists, "the last step")
    run.process.kill()
    run.finish()
    assert len(objects("deployments", "-l", RUN_LABEL)) == 1, "the first scenario's has gone with it"

    expire_leases()
    clean = Command(tmp_path / "clean", "nodespec", "clean").finish()
    assert clean.code == 0, clean.output
    assert objects("deployments,replicasets,pods,configmaps", "-l", RUN_LABEL) == []
