from support.kube.nfd_metadata import metadata_of
from support.subjects.nfd.e2e_config import DefaultFeatures, NodeEntry
from support.subjects.nfd.matchers import (
    bears_none_of,
    fits_entry,
    has_gained_exactly,
    has_labels,
    is_as_before,
    lists_taints,
)
from tests.matchers.failures import mismatch


def node(labels=(), annotations=(), taints=(), capacity=()):
    return {
        "metadata": {"name": "n1", "labels": dict(labels), "annotations": dict(annotations)},
        "spec": {"taints": [{"key": key, "value": "v", "effect": "NoExecute"} for key in taints]},
        "status": {"capacity": dict(capacity)},
    }


def test_a_gain_is_exact():
    matcher = has_gained_exactly(metadata_of(node({"old": "1"})), {"label": frozenset({"a=1", "b=2"})}, {"old", "c"})
    assert matcher.matches(node({"old": "1", "a": "1", "b": "2"}))
    assert mismatch(matcher, node({"a": "1", "b": "wrong", "c": "3"})) == (
        "n1 lacks the label b=2; n1 has the unexpected labels b=wrong, c=3; n1 has lost the label old=1"
    )


def test_as_before_looks_at_every_aspect_but_not_at_bookkeeping():
    matcher = is_as_before(metadata_of(node()), {"a", "t", "x.io/y", "node.kubernetes.io/not-ready"})
    bookkeeping = {"nfd.node.kubernetes.io/feature-labels": "", "nodespec.test/changes": "{}"}
    assert matcher.matches(node(annotations=bookkeeping, taints=["node.kubernetes.io/not-ready"]))
    assert mismatch(matcher, node(annotations={"a": "1"}, taints=["t"], capacity={"x.io/y": "2", "cpu": "4"})) == (
        "n1 has the unexpected annotation a=1; n1 has the unexpected taint t=v:NoExecute; "
        "n1 has the unexpected resource x.io/y=2"
    )


def test_only_nfds_keys_and_the_scenarios_own_are_compared():
    listing = {"blue.nfd.node.kubernetes.io/feature-labels": "vendor.io/card"}
    matcher = is_as_before(metadata_of(node({"vendor.io/card": "1", "pool": "a"}, listing)))
    others = {"annotations": listing | {"kubevirt.io/heartbeat": "now"}, "taints": ["autoscaler"]}
    assert matcher.matches(node({"vendor.io/card": "1"}, capacity={"nvidia.com/gpu": "1"}, **others))
    assert matcher.matches(node({"vendor.io/card": "1"}))
    findings = matcher.judge(node({"sub.feature.node.kubernetes.io/a": "1"})).findings
    assert [(each.kind, each.node) for each in findings] == [("label-unexpected", "n1"), ("label-lost", "n1")]


def test_expecting_nothing_is_no_match():
    assert not has_labels({}, "nothing").matches(node())
    assert not fits_entry(DefaultFeatures(), NodeEntry()).matches(node())
    assert not bears_none_of("label", frozenset({"a=1"})).matches([])


def test_the_annotation_lists_taints_in_any_order_and_once_each():
    matcher = lists_taints(frozenset({"a:NoExecute", "b:NoExecute"}))
    key = "nfd.node.kubernetes.io/taints"
    assert matcher.matches(node(annotations={key: "b:NoExecute,a:NoExecute"}))
    assert not matcher.matches(node(annotations={key: "b:NoExecute,a:NoExecute,a:NoExecute"}))
    assert mismatch(matcher, node()) == "on n1 it is missing"


def test_an_e2e_entry_wants_its_values_and_keys_and_no_other_whitelisted_key():
    entry = NodeEntry(expectedLabelValues={"a": "1"}, expectedLabelKeys=["b"], expectedAnnotationKeys=["x"])
    matcher = fits_entry(DefaultFeatures(labelWhitelist=["a", "b", "c"]), entry)
    assert matcher.matches(node({"a": "1", "b": "any", "unlisted": "any"}, {"x": ""}))
    assert mismatch(matcher, node({"a": "2", "c": "3"})) == (
        "n1 lacks label b; n1 has label a=2, which should be 1; n1 has label c=3, which should be absent; "
        "n1 lacks annotation x"
    )
