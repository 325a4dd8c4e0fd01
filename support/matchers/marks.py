"""A node's labels, annotations, taints and extended resources."""

from collections.abc import Iterable, Iterator, Mapping

from support.cluster.kinds import Object, annotations_of, labels_of, name_of
from support.matchers.base import Expectation
from support.nfd.e2e_config import DefaultFeatures, NodeEntry
from support.nfd.marks import ASPECTS, Marks, marks_of
from support.nfd.traces import TAINTS, listed


def _listing(texts: Iterable[str]) -> str:
    return ", ".join(sorted(texts))


def has_gained_exactly(before: Marks, wanted: Mapping[str, frozenset[str]]) -> Expectation[Object]:
    """`wanted` is by aspect. In those aspects the node must also have lost nothing."""

    def complaints(node: Object) -> Iterator[str]:
        now = marks_of(node)
        for aspect, texts in wanted.items():
            for verb, found in (
                ("lacks the", texts - now[aspect]),
                ("has the unexpected", now[aspect] - before[aspect] - texts),
                ("has lost the", before[aspect] - now[aspect]),
            ):
                if found:
                    yield f"{now.node} {verb} {aspect}{'s' * (len(found) > 1)} {_listing(found)}"

    gains = (f"the {aspect}s {_listing(texts)}" if texts else f"no {aspect}" for aspect, texts in wanted.items())
    return Expectation(f"a node that has gained exactly {' and '.join(gains)}", complaints)


def is_as_before(before: Marks) -> Expectation[Object]:
    return has_gained_exactly(before, dict.fromkeys(ASPECTS, frozenset()))


def bears_none_of(aspect: str, texts: frozenset[str]) -> Expectation[list[Marks]]:
    def complaints(others: list[Marks]) -> Iterator[str]:
        return (f"{each.node} has {_listing(each[aspect] & texts)}" for each in others if each[aspect] & texts)

    return Expectation(f"no other node with these {aspect}s", complaints)


def lists_taints(texts: frozenset[str]) -> Expectation[Object]:
    def complaints(node: Object) -> Iterator[str]:
        if sorted(listed(node, TAINTS)) != sorted(texts):
            yield f"on {name_of(node)} it is {annotations_of(node).get(TAINTS, 'missing')}"

    return Expectation(f"annotation {TAINTS} to list {_listing(texts)}", complaints)


def _differences(what: str, node: Object, found: dict[str, str], wanted: Mapping[str, str | None]) -> Iterator[str]:
    for key, value in wanted.items():
        if found.get(key) != value:
            has = f"has {what} {key}={found[key]}" if key in found else f"lacks {what} {key}"
            yield f"{name_of(node)} {has}, which should be {'absent' if value is None else value}"


def has_labels(wanted: Mapping[str, str | None], source: str) -> Expectation[Object]:
    """None stands for a label that must be absent."""
    return Expectation(
        f"labels that agree with {source}", lambda node: _differences("label", node, labels_of(node), wanted)
    )


def fits_entry(features: DefaultFeatures, entry: NodeEntry) -> Expectation[Object]:
    def complaints(node: Object) -> Iterator[str]:
        for what, found, values, keys, whitelist in (
            (
                "label",
                labels_of(node),
                entry.expected_label_values,
                entry.expected_label_keys,
                features.label_whitelist,
            ),
            (
                "annotation",
                annotations_of(node),
                entry.expected_annotation_values,
                entry.expected_annotation_keys,
                features.annotation_whitelist,
            ),
        ):
            yield from (f"{name_of(node)} lacks {what} {key}" for key in keys if key not in found and key not in values)
            absent = dict.fromkeys(key for key in whitelist if key not in keys)
            yield from _differences(what, node, found, {**absent, **values})

    return Expectation(f"the labels and annotations of entry {entry.name!r} in the e2e config", complaints)
