"""The chart as Helm renders it, and the alerts and metrics as promtool reads them. No lab is needed."""

import base64
import json
import subprocess
from pathlib import Path

import pytest
import yaml

from nodespec import ROOT
from support.catalog import Settings, load_settings
from support.engine.waivers import read_waivers
from support.kube.selectors import label_selector
from support.report import files, metrics
from support.workloads.manifest.contents import ADD_ONS, BUILT_IN
from tests.deploy.programs import ALERTS, CHART, debian_program, helm
from tests.report.builders import SAMPLE

WRITING = {"create", "update", "patch", "delete"}
WAIVER = {"id": "ISO-02", "reason": "Soon", "expires": "2030-12-31"}


def template(tmp_path, check=True, release="night", **values):
    (tmp_path / "values.yaml").write_text(yaml.safe_dump({"image": "example.test/nodespec:1"} | values))
    return helm("template", release, CHART, "--namespace=audit", f"--values={tmp_path / 'values.yaml'}", check=check)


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


def test_a_gate_adds_one_permission_a_policy_and_the_toleration_that_a_run_has(tmp_path):
    plain, gated = rendered(tmp_path), rendered(tmp_path, gate="example.com/Accepted")
    rules, more = (each["ClusterRole", "nodespec.audit.night"]["rules"] for each in (plain, gated))
    assert more == [*rules, {"apiGroups": [""], "resources": ["nodes/status"], "verbs": ["patch"]}]
    assert ("ValidatingAdmissionPolicyBinding", "nodespec.audit.night.gate") in gated.keys() - plain.keys()
    assert (settings_of(tmp_path, plain).gate, pod_of(plain)["tolerations"]) == (None, [])
    settings = settings_of(tmp_path, gated)
    assert settings.gate == "example.com/Accepted"
    assert pod_of(gated)["tolerations"] == [each.model_dump(exclude_defaults=True) for each in settings.tolerations]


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
        ({"gate": "Ready"}, "/gate"),
        ({"settings": {"gate": "example.com/Accepted"}}, "settings.gate follows from"),
        ({"paths": []}, "nothing would run"),
        ({"shard": 2}, "shard"),
        ({"features": {"../x.feature": ""}}, "x.feature"),
        ({"image": "https://a b"}, "/image"),
        ({"settings": {"isolatd": "all"}}, "isolatd"),
        ({"settings": {"strict": "maybe"}}, "/settings/strict"),
        ({"settings": {"timeout_scale": 0}}, "/settings/timeout_scale"),
        ({"settings": {"registry": "https://mirror.test"}}, "/settings/registry"),
        ({"settings": {"pod_labels": {"a b": "c"}}}, "/settings/pod_labels"),
        ({"settings": {"context": "home"}}, "settings.context follows from"),
        ({"tolerations": [{"key": "a", "efect": "NoSchedule"}]}, "efect"),
        ({"waivers": [{"id": "ISO-02", "reason": "Soon"}]}, "expires"),
        ({"waivers": [WAIVER | {"expires": "2030-02-30"}]}, "/waivers/0/expires"),
        ({"waivers": [WAIVER | {"nodes": None}]}, "/waivers/0/nodes"),
        ({"waivers": [WAIVER | {"node": "a=b"}]}, "'node'"),
        ({"metrics": {"pushgateway": "pushgateway.monitoring:9091"}}, "/metrics/pushgateway"),
    ],
)
def test_bad_values_are_refused(tmp_path, values, message):
    output = template(tmp_path, check=False, **values)
    assert output.startswith("Error") and message in output


def test_each_form_that_a_run_reads_is_accepted(tmp_path):
    given = {"strict": "Yes", "timeout_scale": "1.5", "device": "a/b,c", "pod_labels": {"a": 1, "b": None}}
    given |= {"tolerations": ["a=b:NoSchedule", {"operator": "Exists"}], "isolated": None, "claim_size": 1000}
    settings = settings_of(tmp_path, rendered(tmp_path, settings=given, waivers=[WAIVER | {"step": "a b"}]))
    assert (settings.strict, settings.timeout_scale, settings.pod_labels) == (True, 1.5, {"a": "1", "b": ""})
    assert len(read_waivers(settings.waivers)) == 1


def test_the_values_in_the_manual_are_accepted(tmp_path):
    example = (ROOT / "docs/in-cluster.md").read_text().partition("```yaml")[2].partition("```")[0]
    (tmp_path / "values.yaml").write_text(example)
    assert "2030-03-31" in helm("template", CHART, "--set=image=a", f"--values={tmp_path / 'values.yaml'}")


def test_the_shards_keep_to_the_nodes_of_the_cronjob(tmp_path):
    toleration = {"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60}
    objects = rendered(tmp_path, shards=2, nodeSelector={"kubernetes.io/arch": "arm64"}, tolerations=[toleration])
    settings = settings_of(tmp_path, objects)
    assert settings.runner_node_selector == pod_of(objects)["nodeSelector"]
    assert [each.model_dump(by_alias=True, exclude_defaults=True) for each in settings.runner_tolerations] == [
        toleration
    ]


@pytest.mark.parametrize("length", [44, 45, 52, 53])
def test_any_release_name_gives_valid_jobs_of_its_own(tmp_path, length):
    names = [
        name
        for last in "ab"
        for kind, name in rendered(tmp_path, release=f"{'n' * (length - 1)}{last}")
        if kind in ("Job", "CronJob")
    ]
    assert len(set(names)) == 6 and max(map(len, names)) <= 52


def test_a_manifest_is_only_ever_in_a_secret(tmp_path):
    text = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: planted-word}}"
    objects = rendered(tmp_path, role="full", manifests={"du.yaml": text})
    encoded = base64.b64encode(text.encode()).decode()
    assert objects.pop(("Secret", "night-manifests"))["data"] == {"du.yaml": encoded}
    assert "planted-word" not in str(objects) and encoded not in str(objects)
    source = {"name": "night-manifests", "items": [{"key": "du.yaml", "path": "own/du.yaml"}]}
    assert {"secret": source} in pod_of(objects)["volumes"][0]["projected"]["sources"]


def granted(tmp_path, **values):
    rules = rendered(tmp_path, **values)["ClusterRole", "nodespec.audit.night"]["rules"]
    return {
        (verb, resource.replace("-", ""), *rule.get("resourceNames", []))
        for rule in rules
        for verb in rule["verbs"]
        for resource in rule["resources"]
    }


def test_the_full_role_may_create_each_kind_in_a_manifest_and_no_other(tmp_path):
    kinds = [*BUILT_IN, *ADD_ONS]
    text = "# A comment\n---\n" + "--- # Source\n".join(f"kind: {kind}\n" for kind in kinds)
    wanted = {(verb, f"{kind.lower()}s") for kind in kinds for verb in ("create", "list", "watch", "delete")}
    assert wanted <= granted(tmp_path, role="full", manifests={"a.yaml": text})
    assert ("list", "secrets") not in granted(tmp_path, role="full", manifests={"a.yaml": "kind: Pod # No Secret"})
    assert ("list", "secrets") not in granted(tmp_path, manifests={"a.yaml": text})


def test_the_full_role_may_grant_what_a_manifest_grants(tmp_path):
    role = {"kind": "Role", "rules": [{"apiGroups": [""], "resources": ["endpoints"], "verbs": ["get"]}]}
    binding = {"kind": "RoleBinding", "roleRef": {"kind": "ClusterRole", "name": "view"}}
    manifests = {"a.json": json.dumps({"kind": "List", "items": [role, binding]})}
    assert {("get", "endpoints"), ("bind", "clusterroles", "view")} <= granted(
        tmp_path, role="full", manifests=manifests
    )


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
