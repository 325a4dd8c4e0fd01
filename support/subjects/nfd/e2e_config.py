"""NFD's own e2e configuration file: the labels and annotations that a user expects on their nodes."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from support.userfile import Section, Text, UserFile


def _pattern(text: str) -> str:
    if named_class := re.search(r"\[:\^?[a-z]+:\]", text):  # Valid in Go, but Python would misread it.
        raise ValueError(f"write {named_class[0]} as a range, such as 0-9 or a-z")
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


class _Section(Section):
    model_config = ConfigDict(alias_generator=to_camel)


class KubeletPaths(_Section):
    """The paths of the kubelet's config file and pod-resources socket on a node."""

    config_path: str | None = None
    pod_resources_socket_path: str | None = None


class NodeEntry(_Section):
    """The labels and annotations expected on the nodes whose names match a pattern."""

    name: str = ""
    node_name_regexp: Annotated[str, AfterValidator(_pattern)] = ""
    expected_label_values: dict[str, Text] = Field(default_factory=dict)
    expected_label_keys: list[str] = Field(default_factory=list)
    expected_annotation_values: dict[str, Text] = Field(default_factory=dict)
    expected_annotation_keys: list[str] = Field(default_factory=list)


class DefaultFeatures(_Section):
    """The `defaultFeatures` section. A whitelisted key must be absent unless the node's entry expects it."""

    label_whitelist: list[str] = Field(default_factory=list)
    annotation_whitelist: list[str] = Field(default_factory=list)
    nodes: list[NodeEntry] = Field(default_factory=list)
    kubelet: KubeletPaths | None = None

    def checks(self, entry: NodeEntry) -> dict[str, tuple[dict[str, str], list[str], list[str]]]:
        """Return, for labels and for annotations, the values and the keys that the entry expects, and the whitelist."""
        return {
            "label": (entry.expected_label_values, entry.expected_label_keys, self.label_whitelist),
            "annotation": (entry.expected_annotation_values, entry.expected_annotation_keys, self.annotation_whitelist),
        }

    def keys_checked(self, entry: NodeEntry) -> list[str]:
        """Return the keys of the labels and annotations that the entry expects or forbids."""
        return sorted({key for parts in self.checks(entry).values() for part in parts for key in part})


class E2eConfig(_Section):
    """The whole e2e config file."""

    default_features: DefaultFeatures = DefaultFeatures()
    kubelet: KubeletPaths | None = None

    @property
    def kubelet_paths(self) -> KubeletPaths:
        return self.kubelet or self.default_features.kubelet or KubeletPaths()

    def entry_for(self, node: str) -> NodeEntry | None:
        """Return the first entry whose pattern matches anywhere in the node's name, or None."""
        return next((each for each in self.default_features.nodes if re.search(each.node_name_regexp, node)), None)


def load_e2e_config(path: Path | None) -> E2eConfig:
    return UserFile(path).parse(E2eConfig) if path else E2eConfig()
