"""NodeFeatures of one node that give a label different values."""

from collections.abc import Iterator
from dataclasses import dataclass

from support.cluster.api import Cluster
from support.cluster.pods import pod_title as title_of
from support.kube.kinds import Object, labels_of, name_of
from support.kube.nfd_keys import qualified
from support.matchers.base import Expectation, Finding
from support.subjects.nfd.kinds import NODE_FEATURE


@dataclass(frozen=True)
class Published:
    """A node with its NodeFeatures."""

    node: Object
    features: list[Object]

    @classmethod
    def of(cls, cluster: Cluster, node: Object) -> "Published":
        found = cluster.each(NODE_FEATURE, labels=f"nfd.node.kubernetes.io/node-name={name_of(node)}")
        return cls(cluster.refresh(node), list(found))


def disputes(found: Published) -> Iterator[Finding]:
    """Name, for each disputed label, the NodeFeature whose value the node has and those that it overrides."""
    values: dict[str, dict[str, str]] = {}
    for features in found.features:
        for key, value in (features.get("spec", {}).get("labels") or {}).items():
            values.setdefault(qualified(key), {})[title_of(features)] = value
    for key, asked in sorted(values.items()):
        if len(set(asked.values())) > 1:
            shown = labels_of(found.node).get(key)
            winner = next((title for title, value in asked.items() if value == shown), "something else")
            losers = " and ".join(f"{title} ({value})" for title, value in asked.items() if value != shown)
            text = f"for {key} on {name_of(found.node)}, {winner} ({shown}) overrides {losers}. Delete the stale one"
            yield Finding("disputed-label", text, name_of(found.node))


def agree_with_each_other() -> Expectation[list[Published]]:
    return Expectation(
        "NodeFeatures that agree about each label",
        lambda nodes: (finding for each in nodes for finding in disputes(each)),
        examined=lambda nodes: [title_of(features) for each in nodes for features in each.features],
    )
