"""Matchers for a node's labels, annotations, taints and extended resources."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from support.kube.kinds import Object, annotations_of, labels_of, name_of
from support.kube.nfd_keys import TAINTS, is_labelled, listed
from support.kube.nfd_metadata import ASPECTS, NodeMetadata, key_of, metadata_of
from support.matchers.base import Expectation, Finding
from support.subjects.nfd.e2e_config import DefaultFeatures, NodeEntry
from support.subjects.nfd.hardware_labels import HardwareLabels


def _listing(texts: Iterable[str]) -> str:
    return ", ".join(sorted(texts))


def _node_name(node: Object) -> list[str]:
    return [f"node {name_of(node)}"]


def has_gained_exactly(
    before: NodeMetadata, wanted: Mapping[str, frozenset[str]], own_keys: Collection[str] = ()
) -> Expectation[Object]:
    """Match a node that has gained what is wanted, by aspect, and in those aspects has lost nothing.

    It compares only NFD's keys, the wanted ones and `own_keys`, which the scenario has asked NFD to set.
    """

    def complaints(node: Object) -> Iterator[Finding]:
        now = metadata_of(node)
        for aspect, texts in wanted.items():
            keys = {*own_keys, *map(key_of, texts), *before.listed_keys, *now.listed_keys}
            had, has = before.among(aspect, keys), now.among(aspect, keys)
            for kind, verb, found in (
                ("missing", "lacks the", texts - has),
                ("unexpected", "has the unexpected", has - had - texts),
                ("lost", "has lost the", had - has),
            ):
                if found:
                    text = f"{now.node} {verb} {aspect}{'s' * (len(found) > 1)} {_listing(found)}"
                    yield Finding(f"{aspect}-{kind}", text, now.node)

    gains = (f"the {aspect}s {_listing(texts)}" if texts else f"no {aspect}" for aspect, texts in wanted.items())
    return Expectation(
        f"a node that has gained exactly {' and '.join(gains)}",
        complaints,
        examined=lambda node: _node_name(node) if wanted else [],
    )


def is_as_before(before: NodeMetadata, own_keys: Collection[str] = ()) -> Expectation[Object]:
    return has_gained_exactly(before, dict.fromkeys(ASPECTS, frozenset()), own_keys)


def bears_none_of(aspect: str, texts: frozenset[str]) -> Expectation[list[NodeMetadata]]:
    def complaints(others: list[NodeMetadata]) -> Iterator[Finding]:
        for each in others:
            if found := each[aspect] & texts:
                yield Finding(f"{aspect}-on-other-node", f"{each.node} has {_listing(found)}", each.node)

    return Expectation(
        f"no other node with these {aspect}s",
        complaints,
        examined=lambda others: [f"node {each.node}" for each in others if texts],
    )


def lists_taints(texts: frozenset[str]) -> Expectation[Object]:
    def complaints(node: Object) -> Iterator[Finding]:
        if sorted(listed(node, TAINTS)) != sorted(texts):
            text = f"on {name_of(node)} it is {annotations_of(node).get(TAINTS, 'missing')}"
            yield Finding("wrong-taint-list", text, name_of(node))

    return Expectation(f"annotation {TAINTS} to list {_listing(texts)}", complaints, examined=_node_name)


def _differences(
    what: str, node: Object, found: dict[str, str], wanted: Mapping[str, str | None], remark: str = ""
) -> Iterator[Finding]:
    for key, value in wanted.items():
        if found.get(key) != value:
            has = f"has {what} {key}={found[key]}" if key in found else f"lacks {what} {key}"
            kind = "missing" if key not in found else "unexpected" if value is None else "wrong"
            text = f"{name_of(node)} {has}, which should be {'absent' if value is None else value}{remark}"
            yield Finding(f"{what}-{kind}", text, name_of(node))


def has_labels(wanted: Mapping[str, str | None], source: str) -> Expectation[Object]:
    """Match a node that has the wanted labels. A value of None means that the label must be absent."""
    return Expectation(
        f"labels that agree with {source}",
        lambda node: _differences("label", node, labels_of(node), wanted),
        examined=lambda node: [f"label {key} of {name_of(node)}" for key in wanted],
    )


def agree_with_hardware(wanted: Mapping[str, HardwareLabels]) -> Expectation[Sequence[Object]]:
    """Match nodes that each have their hardware labels. `wanted` is keyed by node name.

    One failure covers all nodes, so that a known fault on one cannot hide what is wrong on another.
    """

    def complaints(nodes: Sequence[Object]) -> Iterator[Finding]:
        for node in nodes:
            own = wanted[name_of(node)]
            yield from _differences("label", node, labels_of(node), own.labels, f" ({own.circumstances})")
            yield from _unlabelled(node)

    def examined(nodes: Sequence[Object]) -> list[str]:
        return [f"label {key} of {name}" for name in map(name_of, nodes) for key in wanted[name].labels]

    return Expectation("labels that agree with what each node itself shows", complaints, examined=examined)


def _unlabelled(node: Object) -> Iterator[Finding]:
    if not is_labelled(node):
        yield Finding("not-labelled", f"NFD has given {name_of(node)} no label at all", name_of(node))


def has_been_labelled() -> Expectation[Object]:
    return Expectation("a node that NFD has labelled", _unlabelled, examined=_node_name)


def fits_entry(features: DefaultFeatures, entry: NodeEntry) -> Expectation[Object]:
    def complaints(node: Object) -> Iterator[Finding]:
        for what, (values, keys, whitelist) in features.checks(entry).items():
            found = labels_of(node) if what == "label" else annotations_of(node)
            for key in keys:
                if key not in found and key not in values:
                    yield Finding(f"{what}-missing", f"{name_of(node)} lacks {what} {key}", name_of(node))
            absent = dict.fromkeys(key for key in whitelist if key not in keys)
            yield from _differences(what, node, found, {**absent, **values})

    return Expectation(
        f"the labels and annotations of entry {entry.name!r} in the e2e config",
        complaints,
        examined=lambda node: [f"{key} of {name_of(node)}" for key in features.keys_checked(entry)],
    )
