"""NFD's own e2e configuration file: the labels and annotations that a user expects on their nodes."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from support.userfile import UserFile


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel)


class KubeletPaths(_Section):
    config_path: str | None = None
    pod_resources_socket_path: str | None = None


class NodeEntry(_Section):
    name: str = ""
    node_name_regexp: Annotated[str, AfterValidator(_pattern)] = ""
    expected_label_values: dict[str, str] = {}
    expected_label_keys: list[str] = []
    expected_annotation_values: dict[str, str] = {}
    expected_annotation_keys: list[str] = []


class DefaultFeatures(_Section):
    label_whitelist: list[str] = []
    annotation_whitelist: list[str] = []
    nodes: list[NodeEntry] = []
    kubelet: KubeletPaths | None = None


class E2eConfig(_Section):
    default_features: DefaultFeatures = DefaultFeatures()
    kubelet: KubeletPaths | None = None

    @property
    def kubelet_paths(self) -> KubeletPaths:
        return self.kubelet or self.default_features.kubelet or KubeletPaths()

    def entry_for(self, node: str) -> NodeEntry | None:
        """The first whose pattern is found anywhere in the name."""
        return next((each for each in self.default_features.nodes if re.search(each.node_name_regexp, node)), None)


def load_e2e_config(path: Path | None) -> E2eConfig:
    return UserFile(path).parse(E2eConfig) if path else E2eConfig()
