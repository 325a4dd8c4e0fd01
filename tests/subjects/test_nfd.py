"""The steps about NFD's labels, beside other controllers and an installed NFD."""

import json
from types import SimpleNamespace

import pytest

from support.errors import NotRun
from support.kube.kinds import CONFIG_MAP, CRD, NAMESPACE, NODE, POD
from support.subjects.nfd.kinds import FEATURE_RULE, NODE_FEATURE
from tests.standin.builders import api_server, node, pod
from tests.subjects.machines import machine
from tests.subjects.stage import start_pods

F = "feature.node.kubernetes.io/"
LIST = "nfd.node.kubernetes.io/feature-labels"
IMAGE = "registry.k8s.io/nfd/node-feature-discovery"
FEATURES = "Given an NFD master\nAnd a worker has published the fake features\n"
RULE = "When a rule object says:\n| label |\n| a=1 |\n"
GAINED = "Then the node has gained exactly:\n| label |\n| a=1 |\n"
TRUE_LABELS = {
    F + "cpu-hardware_multithreading": "true",
    F + "memory-numa": "true",
    F + "cpu-model.vendor_id": "AMD",
}


class Labeller:
    """Before each read of nodes, gives n1 the labels of every rule, third party and fake worker."""

    def __init__(self, server):
        self.server, self.awake = server, True
        server.hooks.append(self)

    def __call__(self, request):
        if request.kind != NODE or not self.awake:
            return
        rules = [rule for each in self.server.all(FEATURE_RULE) for rule in each["spec"]["rules"]]
        sources = [*rules, *(each["spec"] for each in self.server.all(NODE_FEATURE))]
        pairs = (pair for each in sources for pair in each.get("labels", {}).items())
        labels = {key: value for key, value in pairs if not key.startswith("node.kubernetes.io/")}
        if '\\"labelSources\\": [\\"fake\\"]' in json.dumps(self.server.all(POD)):
            labels |= {f"{F}fake-fakefeature{number}": "true" for number in (1, 2, 3)}
        metadata = self.server.all(NODE)[0]["metadata"]
        gone = dict.fromkeys(metadata["annotations"].get(LIST, "").split(","))
        change(self.server, gone | labels, {LIST: ",".join(labels) or None})


def change(server, labels=(), annotations=()):
    first = server.all(NODE)[0]
    for field, changes in (("labels", labels), ("annotations", annotations)):
        merged = first["metadata"][field] | dict(changes)
        first["metadata"][field] = {key: value for key, value in merged.items() if value is not None}
    if first != server.all(NODE)[0]:
        server.add(first)


def program(name, *arguments, tag=":v0.20.1", config=None, on="n1", key=None):
    """The pod of an installed program, and its ConfigMap."""
    made = pod(f"{name}-{on}", on, image=IMAGE + tag, volumes=[{"name": "config", "configMap": {"name": name}}])
    made["spec"]["containers"][0]["command"] = [name, *arguments]
    made["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet", "name": name, "controller": True}]
    return [made, CONFIG_MAP.manifest(name, data={key or f"{name}.conf": json.dumps(config or {})})]


def cluster(*objects):
    return start_pods(api_server(node("n1", disposable=True), node("n2"), *objects))


@pytest.fixture
def labelled(stage):
    server = cluster(*program("nfd-master"))
    made = stage(server)
    made.labeller = Labeller(server)
    return made


@pytest.mark.parametrize("case", ["NFD-01/1", "NFD-27/1", "NFD-29/2"])
def test_what_other_controllers_write_is_no_failure(labelled, case):
    change(labelled.server, {"pool": "old"}, {"management.cattle.io/pod-requests": "1"})
    labelled.play(case, until="has gained")
    change(
        labelled.server, {"pool": None, "kubevirt.io/schedulable": "true"}, {"management.cattle.io/pod-requests": "2"}
    )
    labelled.play().world.close()
    assert not labelled.steps
    assert not any(key.startswith(F) for key in labelled.server.all(NODE)[0]["metadata"]["labels"])


@pytest.mark.parametrize("key", [F + "stray", "node.kubernetes.io/nodespec"])
def test_a_stray_label_of_nfd_or_of_the_scenario_is_a_failure(labelled, key):
    labelled.play("NFD-27/1", until="has gained")
    change(labelled.server, {key: "true"})
    with pytest.raises(AssertionError, match=f"unexpected label {key}=true"):
        labelled.play()


def test_a_label_that_was_there_already_is_not_gained(labelled):
    change(labelled.server, {F + "a": "1"})
    with pytest.raises(NotRun, match=r"had the label \S+a=1 before the scenario"):
        labelled.play(FEATURES + RULE + GAINED)


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (RULE, "When that object is deleted\nThen the node is as it was before"),
        (RULE + GAINED, "When the rule object is edited to say:\n| label |\n| b=1 |\n" + GAINED),
        (RULE + GAINED, "When that object is deleted\nThen the node has exactly those labels again"),
    ],
)
def test_an_unchanged_node_proves_nothing_of_a_master_that_has_stopped(labelled, first, last):
    labelled.play(FEATURES + first + last, until=last.splitlines()[0].removeprefix("When "))
    labelled.labeller.awake = False
    with pytest.raises(AssertionError, match="shows the master at work"):
        labelled.play()


def test_a_master_at_work_proves_that_nothing_was_gained(labelled):
    labelled.play(
        FEATURES + RULE + GAINED + "And the node has gained no taint\nAnd the node has exactly those labels again"
    )
    assert labelled.server.all(NODE)[0]["metadata"]["annotations"][LIST] == F + "a"


def test_a_worker_of_the_scenario_lets_the_master_show_that_it_is_at_work(labelled):
    labelled.play(
        "Given an NFD master\nWhen a worker runs once with only the fake source\nThen the node has gained no taint"
    )
    assert [each["kind"] for each in labelled.world.made] == [POD.name, FEATURE_RULE.name]


def test_a_cluster_of_one_node_has_no_other_to_examine(stage):
    server = start_pods(api_server(node("n1"), *program("nfd-master")))
    Labeller(server)
    assert "no other node" in stage(server).play("NFD-01/1").world.notes[0]


def restricted(**restrictions):
    return program("nfd-master", config={"restrictions": restrictions})


OLD_CRD = CRD.manifest(
    "nodefeaturerules.nfd.k8s-sigs.io",
    spec={
        "versions": [
            {
                "properties": {
                    "op": {"enum": ["In", "NotIn", "InRegexp", "Exists", "DoesNotExist", "Gt", "IsTrue", "IsFalse"]}
                }
            }
        ]
    },
)
TRUSTED = {"matchLabels": {"Team": "a"}, "matchExpressions": [{"key": "x", "operator": "DoesNotExist"}]}


@pytest.mark.parametrize(
    ("installed", "refused", "reason", "runs"),
    [
        (
            program("nfd-master", tag=":v0.17.3"),
            "NFD-24/11",
            "v0.17.3, and NFD has the operator Ge only from",
            "NFD-24/2",
        ),
        (program("nfd-master", tag=":v0.14.6"), "NFD-24/2", "matchName", "NFD-04/1"),
        (program("nfd-master", tag=":v0.14.6"), "NFD-25/1", "annotations in rules", "NFD-05/1"),
        (program("nfd-master", tag=":v0.13.6"), "NFD-01/1", "the NodeFeature API", None),
        (
            [*program("nfd-master", tag="@sha256:abc"), OLD_CRD],
            "NFD-24/11",
            "CRD does not allow the operator Ge",
            "NFD-04/1",
        ),
        (restricted(disableLabels=True), "NFD-04/1", "disableLabels", None),
        (restricted(disableAnnotations=True), "NFD-25/1", "disableAnnotations", "NFD-04/1"),
        (restricted(disableExtendedResources=True), "NFD-25/1", "disableExtendedResources", "NFD-04/1"),
        (restricted(denyNodeFeatureLabels=True), "NFD-01/1", "denyNodeFeatureLabels", "NFD-04/1"),
        (restricted(denyNodeFeatureLabels=True), "NFD-27/1", "denyNodeFeatureLabels", "NFD-26/1"),
        (restricted(allowOverwrite=False), "NFD-04/1", "allowOverwrite", None),
        (restricted(nodeFeatureNamespaceSelector=TRUSTED), "NFD-04/1", "-D namespace=", None),
        (program("nfd-master", "--label-whitelist=^fake"), "NFD-04/1", r"labelWhiteList \^fake", "NFD-01/1"),
        (program("nfd-master", "-label-whitelist", "^[^n]"), "NFD-04/1", r"label \S+not-flag", "NFD-01/1"),
        (program("nfd-master", config={"labelWhiteList": "[[:alpha:]]"}), "NFD-01/1", "cannot interpret", None),
        (program("nfd-master", '-options={"denyLabelNs": ["*.com"]}'), "NFD-27/1", "denyLabelNs", "NFD-04/1"),
        (program("nfd-master", "-no-publish"), "NFD-04/1", "noPublish", None),
        (program("nfd-master", "-enable-taints=false", config={"enableTaints": True}), "NFD-06/1", "taints", None),
    ],
)
def test_an_installed_master_is_held_only_to_what_it_promises(stage, installed, refused, reason, runs):
    made = stage(cluster(*installed))
    with pytest.raises(NotRun, match=reason):
        made.plan(refused)
    assert not made.server.writes
    if runs:
        assert made.plan(runs).world.targets


@pytest.mark.parametrize(
    ("installed", "case"),
    [
        (restricted(nodeFeatureNamespaceSelector=TRUSTED), "NFD-04/1"),
        (program("nfd-master", "-deny-label-ns=*.com", "-extra-label-ns=vendor.example.com"), "NFD-27/1"),
        (program("nfd-master", config={"enableTaints": True}), "NFD-06/1"),
        (program("nfd-master", "-enable-taints", "-port=8080"), "NFD-06/1"),
    ],
)
def test_what_an_installed_master_allows_runs(stage, installed, case):
    team = NAMESPACE.manifest("team", metadata={"labels": {"Team": "a"}})
    assert stage(cluster(team, *installed), namespace="team").plan(case).world.targets


def test_the_runs_own_master_fits_every_scenario_about_rules(stage, specification):
    made = stage(cluster())
    beyond = ("NFD-02/1", "NFD-33/1")  # They need an e2e config, and a kubelet to stop.
    for case in (case for case in specification if case.startswith("NFD") and case not in beyond):
        assert made.plan(case).world.targets
    assert made.run.versions["nfd"] == "v0.20.1"


def audit(stage, labels, master=(), **worker):
    """An audit of two nodes that are both the recorded machine. `labels` has those of each."""
    nodes = [node(f"n{number}", labels=own, annotations={LIST: "x"}) for number, own in enumerate(labels, 1)]
    workers = [each for on in ("n1", "n2") for each in program("nfd-worker", on=on, **worker)]
    made = stage(api_server(*nodes, *(master or program("nfd-master")), *workers))
    for target in made.run.targets:
        target.inspector = SimpleNamespace(read=lambda *_: machine())
    return made


HARDWARE = """Given the nodes that an installed NFD labels
Then the labels agree with what the node itself shows of its:
  | topic |
  | multithreading |
  | NUMA |
"""


def test_an_audit_reports_every_node_that_is_wrong(stage):
    with pytest.raises(AssertionError, match=r"n1 lacks label \S+threading.*; n2 has label \S+numa=false"):
        audit(stage, [{F + "memory-numa": "true"}, TRUE_LABELS | {F + "memory-numa": "false"}]).play(HARDWARE)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"config": {"core": {"labelSources": ["memory", "pci"]}}}, "cpu among its label sources"),
        ({"config": {"core": {"featureSources": ["all", "-cpu"]}}}, "cpu among its feature sources"),
        ({"config": {"core": {"sources": ["memory"]}}, "key": "nfd-worker-conf"}, "cpu among its label sources"),
        ({"config": {"core": {"labelWhiteList": "^memory"}}}, "nfd-worker has the labelWhiteList"),
        ({"master": program("nfd-master", "-label-whitelist=numa")}, "nfd-master has the labelWhiteList"),
    ],
)
def test_an_audit_leaves_out_the_labels_that_nfd_is_set_not_to_give(stage, settings, reason):
    left_out = audit(stage, [{F + "memory-numa": "true"}] * 2, **settings).play(HARDWARE).world.left_out
    assert [reason in each and "cpu-hardware_multithreading" in each for each in left_out] == [True, True]


def test_an_audit_with_no_label_to_compare_is_not_run(stage):
    with pytest.raises(NotRun, match="no label to compare"):
        audit(stage, [{}, {}], config={"core": {"labelSources": ["pci"]}}).play(HARDWARE)


@pytest.mark.parametrize(
    ("tag", "log", "version"),
    [
        (":v0.17.3", b"", "v0.17.3"),
        (":v0.17.3@sha256:abc", b"", "v0.17.3"),
        (
            "@sha256:abc",
            b'I0101 nfd-worker.go:3] "Node Feature Discovery Worker" version="v0.16.4" nodeName="n1"',
            "v0.16.4",
        ),
        ("@sha256:abc", b"rotated", "unknown (sha256:abc)"),
        (":v4.18.0", b"", "unknown (v4.18.0)"),
    ],
)
def test_an_audit_alone_knows_the_workers_version(stage, monkeypatch, tag, log, version):
    made = audit(stage, [TRUE_LABELS] * 2, tag=tag)
    request = made.run.cluster.request

    def with_log(method, path, *rest, **options):
        return log if path.endswith("/log") else request(method, path, *rest, **options)

    monkeypatch.setattr(made.run.cluster, "request", with_log)
    assert made.play(HARDWARE).run.versions["nfd"] == version


def test_the_runs_own_image_may_have_a_digest_after_its_tag(stage):
    made = stage(cluster(), nfd_image=f"localhost:5000/nfd:v0.18.2@sha256:{'a' * 64}")
    assert made.play(FEATURES).run.versions["nfd"] == "v0.18.2"


@pytest.mark.parametrize(
    ("script", "name"), [(FEATURES, "nfd-master"), ("Given a topology updater", "nfd-topology-updater")]
)
def test_with_no_image_of_nfd_no_pod_is_made(stage, script, name):
    made = stage(cluster(), nfd_image="none", registry="mirror.test")
    with pytest.raises(NotRun, match=f"needs to start {name}, and nfd_image is none"):
        made.play(script)
    assert made.server.all(POD) == []
    assert list(made.run.settings.mirrored().images()) == ["image"]
