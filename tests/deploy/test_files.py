"""The chart as Helm renders it, and the alerts and metrics as promtool reads them. No lab is needed."""

import subprocess
from pathlib import Path

import pytest
import yaml

from support.catalog import Settings, load_settings
from support.engine.waivers import read_waivers
from support.label_selector import label_selector
from support.report import files, metrics
from tests.deploy.programs import ALERTS, CHART, debian_program, helm
from tests.report.builders import SAMPLE

WRITING = {"create", "update", "patch", "delete"}


def template(tmp_path, check=True, **values):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump({"image": "example.test/nodespec:1"} | values))
    return helm("template", "night", CHART, "--namespace=audit", f"--values={tmp_path / 'values.yaml'}", check=check)


def rendered(tmp_path, **values):
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(template(tmp_path, **values))}


def settings_of(tmp_path, objects):
    for name, text in objects["ConfigMap", "night"]["data"].items():
        (tmp_path / name).write_text(text)
    return load_settings({"settings": str(tmp_path / "settings.yaml")}, {})


def pod_of(objects):
    return objects["CronJob", "night"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]


def test_by_default_nothing_lets_a_run_change_a_node(tmp_path):
    objects = rendered(tmp_path)
    settings = settings_of(tmp_path, objects)
    assert (settings.as_is, settings.may_reboot) == (True, False)
    is_disposable = label_selector(settings.disposable)
    assert not any(map(is_disposable, [{}, {"nodespec.test/none": ""}, {"nodespec.test/disposable": "true"}]))
    rules = objects["ClusterRole", "nodespec.audit.night"]["rules"]
    assert [rule["resources"] for rule in rules if WRITING & set(rule["verbs"])] == [["priorityclasses"]]


def test_the_users_text_arrives_as_it_was(tmp_path):
    text = 'Feature: {{ .Values }} "é"\r\n\t$(HOME)\n'
    waiver = {"id": "AUDIT-02", "case": 1, "reason": "a: {{ b }}", "expires": "2030-12-31"}
    values = {"features": {"own.feature": text}, "waivers": [waiver], "settings": {"isolated": "!spare"}}
    objects = rendered(tmp_path, tags="$(HOME)", **values)
    settings = settings_of(tmp_path, objects)
    assert objects["ConfigMap", "night"]["data"]["features.own.feature"] == text
    assert [(each.case, each.record.reason) for each in read_waivers(settings.waivers)] == [("1", "a: {{ b }}")]
    assert settings.isolated == "!spare"
    assert "--tags=$$(HOME)" in pod_of(objects)["containers"][0]["args"]


def test_a_run_that_disrupts_keeps_off_the_disposable_nodes(tmp_path):
    objects = rendered(tmp_path, role="full", disrupt=True, pullSecret="login")
    settings = settings_of(tmp_path, objects)
    assert (settings.disposable, settings.as_is, settings.pull_secret) == (Settings().disposable, False, "audit/login")
    assert "nodespec.test/disposable" in str(pod_of(objects)["affinity"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": ""}, "image is needed"),
        ({"disrupt": True}, "disrupt needs role=full"),
        ({"settings": {"disposable": "all"}}, "settings.disposable follows from"),
        ({"settings": {"as_is": False}}, "settings.as_is follows from"),
        ({"paths": []}, "nothing would run"),
        ({"shard": 2}, "shard"),
        ({"features": {"../x.feature": ""}}, "x.feature"),
    ],
)
def test_bad_values_are_refused(tmp_path, values, message):
    assert message in template(tmp_path, check=False, **values)


def test_the_prometheus_rule_has_the_alerts(tmp_path):
    rule = rendered(tmp_path, metrics={"prometheusRule": True, "labels": {"team": "a"}})["PrometheusRule", "night"]
    assert (rule["spec"], rule["metadata"]["labels"]["team"]) == (yaml.safe_load(ALERTS.read_text()), "a")


def promtool(*arguments, stdin=""):
    done = subprocess.run([debian_program("promtool"), *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_alerts_fire_when_they_should():
    promtool("test", "rules", Path(__file__).with_name("alerts.yaml"))


def test_the_metrics_follow_the_conventions(tmp_path):
    assert metrics.export(files.load(SAMPLE), Settings(metrics_file=tmp_path / "out.prom")) == []
    promtool("check", "metrics", stdin=(tmp_path / "out.prom").read_text())
