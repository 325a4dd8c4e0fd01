"""A manifest that kubectl reads is read, and one that it refuses is refused."""

import json
import traceback

import pytest
import yaml

from support.errors import BadInput
from support.userfile import go_values
from support.workloads.manifest.contents import read_manifest, template_of
from support.workloads.manifest.rewrite import pod_of
from tests.standin.builders import api_server, node, workspace_on

SPEC = "{containers: [{name: app, image: app}]}"
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
    - name: app
      image: app
"""


def document(kind, version, rest):
    return f"---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: db}}\n{rest}\n"


@pytest.fixture
def read(typed):
    return lambda text: read_manifest.__wrapped__(typed(text))


def refusal(read, text):
    with pytest.raises(BadInput) as refused:
        read(text)
    return str(refused.value).removeprefix("my.yaml:")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(yaml.safe_load(POD), indent="\t"),
        POD.replace("\n", "\t\n"),
        POD.replace("kind: Pod", "kind:\tPod\t# A comment"),
        POD.replace("v1", "&a v1").replace("- name: app", "- name: &a app").replace("image: app", "image: *a"),
        POD.replace("image: app", "image: old\n      image: app"),
    ],
)
def test_what_kubectl_reads_is_read(read, text):
    assert read(text).workloads[0].body == yaml.safe_load(POD)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("86_400", 86400),
        ("[0X1f, 0b11, 017, 08, 2.0, 1e3, .5]", [31, 3, 15, 8, 2, 1000, 0.5]),
        ("[_1, 123e456, 12:30, 2001-01-01, yEs, =]", ["_1", "123e456", "12:30", "2001-01-01", "yEs", "="]),
        ("[y, Off, ~, 'y']", [True, False, None, "y"]),
        ("[!!str 12, !!int '3', !own 12, !!binary aGk=]", ["12", 3, "12", "hi"]),
        ("{y: a, 010: b}", {"true": "a", "8": "b"}),
        ("[{a: 2, <<: {a: 1}}, {<<: [{a: 1}, {a: 3, b: 3}], b: 2}]", [{"a": 1}, {"a": 1, "b": 2}]),
    ],
)
def test_values_are_those_of_kubectl_1_34(typed, text, value):
    assert repr(go_values(typed(""), f"a: {text}".encode())["a"]) == repr(value)


def test_a_stream_of_json_objects_is_read_with_its_escapes(read):
    data = {"face": "\N{GRINNING FACE}", "escape": r"\ud83d\ude00", "braces": "}\n{"}
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}
    manifest = read("\n".join(json.dumps(each, indent=2) for each in (yaml.safe_load(POD), config)))
    assert [each.body for each in (*manifest.workloads, *manifest.supporting)] == [yaml.safe_load(POD), config]


def test_a_last_block_ends_with_a_line_break_as_for_kubectl(read):
    text = POD + document("ConfigMap", "v1", "data:\n  a: |\n    last").rstrip()
    assert read(text).supporting[0].body["data"] == {"a": "last\n"}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("  node_selector: {a: b}", "8: unknown name 'node_selector'; did you mean nodeSelector?"),
        ("      image_pull_policy: Never", "8: unknown name 'image_pull_policy'; did you mean imagePullPolicy?"),
        ("  init_containers: []", "8: unknown name 'init_containers'; did you mean initContainers?"),
        ("  hostPID: true\n  host_pid: true", "9: unknown name 'host_pid'; did you mean hostPID?"),
        (
            document("ResourceClaimTemplate", "resource.k8s.io/v1", "spec: {spec: {device: {}}}"),
            "12: unknown name 'device'; did you mean devices?",
        ),
    ],
)
def test_an_unknown_field_is_refused(read, more, message):
    assert refusal(read, POD + more) == message


def test_the_keys_of_a_map_are_no_fields(read):
    assert template_of(read(POD + "  nodeSelector: {node_name: a}").workloads[0])["spec"]["nodeSelector"]


@pytest.mark.parametrize(
    "levels",
    [
        "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
        + "".join(f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 10}]\n" for level in range(3)),
        f"a: &a {'x' * 1000}\nb: [{'*a, ' * 100}]",
    ],
    ids=["many values", "long values"],
)
def test_the_limit_on_aliases_is_for_the_whole_file(read, levels):
    documents = [document(f"Kind{number}", "example.com/v1", levels) for number in range(40)]
    assert read(POD + documents[0]).others
    assert refusal(read, POD + "".join(documents)).endswith(": the file's aliases repeat more than 1 MB")


def test_a_statefulsets_claim_template_takes_the_place_of_its_volume(read):
    volumes = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
    claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}]"
    spec = f"spec: {{selector: {{}}, template: {{spec: {SPEC[:-1]}, {volumes}}}}}, {claims}}}"
    manifest = read(document("StatefulSet", "apps/v1", spec))
    made = pod_of(workspace_on(api_server(node("a"))), manifest, manifest.workloads[0], "a")
    claim = {"volumeClaimTemplate": {"spec": {"storageClassName": "fast"}}}
    assert made["spec"]["volumes"] == [{"name": "data", "ephemeral": claim}]


@pytest.mark.parametrize(
    ("kind", "version", "spec", "titles"),
    [
        ("ReplicationController", "v1", "{template: POD}", ["ReplicationController db"]),
        ("Job", "batch.volcano.sh/v1alpha1", "{tasks: [{name: a, template: POD}]}", ["Job db"]),
        (
            "LeaderWorkerSet",
            "leaderworkerset.x-k8s.io/v1",
            "{leaderWorkerTemplate: {size: 2, leaderTemplate: POD, workerTemplate: POD}}",
            [f"LeaderWorkerSet db (leaderWorkerTemplate.{role}Template)" for role in ("leader", "worker")],
        ),
    ],
)
def test_each_pod_template_of_another_kind_is_a_workload(read, kind, version, spec, titles):
    template = f"{{metadata: {{labels: {{app: db}}}}, spec: {SPEC}}}"
    manifest = read(document(kind, version, f"spec: {spec.replace('POD', template)}"))
    assert list(map(str, manifest.workloads)) == titles
    made = pod_of(workspace_on(api_server(node("a"))), manifest, manifest.workloads[-1], "a")
    assert (made["metadata"]["labels"]["app"], made["spec"]["containers"][0]["image"]) == ("db", "app")


def test_a_mistake_in_a_custom_kinds_template_gets_its_line(read):
    spec = "spec:\n  template:\n    spec:\n      containers: [{name: a, image: a}]\n      host_pid: true"
    assert refusal(read, document("Rollout", "argoproj.io/v1alpha1", spec)).startswith("9: unknown name 'host_pid'")


def test_a_custom_kind_without_a_whole_pod_template_is_named(read):
    spec = "spec: {nodeSets: [{podTemplate: {spec: {containers: [{name: elasticsearch}]}}}]}"
    message = refusal(read, document("Elasticsearch", "elasticsearch.k8s.elastic.co/v1", spec))
    assert "the Elasticsearch db has no whole pod template" in message
    assert message.endswith("kubectl get pod NAME -o yaml")


@pytest.mark.parametrize(
    "text",
    [
        *(
            document("Secret", "v1", rest)
            for rest in [
                "stringData: password=hunter2",
                "stringData: [password=hunter2]",
                "stringData: {password=hunter2}",
                "stringData:\n  password:hunter2",
                "stringData:\n  password: [hunter2]",
                "stringData:\n  password: *hunter2",
                "stringData:\n  password: !a!hunter2",
                "stringData:\n  password: @hunter2",
                "stringData:\n  password: hunter2: x",
                'stringData:\n  password: "hunter2\\q"',
                "stringData:\n  password: 'hunter2",
                "stringData:\n  password: {{hunter2}}",
                "stringData:\n  password: !!binary hunter2",
                "stringData:\n  [hunter2]: x",
                "stringData:\n  password: |\nhunter2: x",
                "data: {password: hunter2}",
                "immutable: hunter2",
            ]
        ),
        "      env: [DB_PASSWORD=hunter2]",
        "      env: DB_PASSWORD=hunter2",
        "      env: [{DB_PASSWORD=hunter2}]",
    ],
)
def test_no_message_quotes_a_password(read, text):
    with pytest.raises(BadInput, match=r"^my\.yaml:\d+: ") as refused:
        read(POD + text)
    assert "hunter2" not in "".join(traceback.format_exception(refused.value))


def test_a_field_that_is_a_word_of_pythons_has_its_own_name(read):
    probes = "      readinessProbe: {exec: {command: [ls]}}\n      lifecycle: {preStop: {exec: {command: [ls]}}}\n"
    (container,) = template_of(read(POD + probes).workloads[0])["spec"]["containers"]
    assert container["readinessProbe"] == container["lifecycle"]["preStop"] == {"exec": {"command": ["ls"]}}
    assert "unknown name '_exec'; did you mean exec?" in refusal(read, POD + probes.replace("exec", "_exec"))
