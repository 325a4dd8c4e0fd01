"""The configuration of an installed NFD master or worker, from its command line and its config file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.errors import BadInput, NotRun
from support.flags import flags_in
from support.kube.kinds import Object
from support.kube.patches import merge_patch
from support.kube.selectors import selects
from support.userfile import go_values

_SWITCHES = {"label": "disableLabels", "annotation": "disableAnnotations", "resource": "disableExtendedResources"}


def flag(arguments: Sequence[str], name: str) -> str | None:
    """Return the value of one of NFD's flags. A list of sources may start with a minus."""
    return flags_in(arguments, signed=("label-sources", "feature-sources")).get(name)


def _lowered(value: Any) -> Any:
    """Return the value with its keys in lower case, since NFD ignores their case. Label keys are left alone."""
    if not isinstance(value, dict):
        return value
    return {str(key).lower(): item if key == "matchLabels" else _lowered(item) for key, item in value.items()}


@dataclass(frozen=True)
class Config:
    """The command line and the config file of an NFD program."""

    arguments: Sequence[str]
    content: Object  # The config file with the -options flag merged over it. Keys are in lower case.

    @staticmethod
    def parse(program: str, arguments: Sequence[str], text: str) -> Object:
        content: Object = {}
        for layer in (text, flag(arguments, "options") or ""):
            try:
                content = merge_patch(content, _lowered(go_values(Path(program), layer.encode()) or {}))
            except (BadInput, AttributeError):
                raise NotRun(f"the configuration of the installed {program} is not a YAML mapping") from None
        return content

    def _value(self, path: str, flag_name: str | None = None) -> Any:
        if flag_name and (given := flag(self.arguments, flag_name)) is not None:
            return given
        value: Any = self.content
        for key in path.lower().split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _is_on(self, path: str, flag_name: str | None = None) -> bool:
        return str(self._value(path, flag_name)).lower() in ("true", "t", "1")

    def _items(self, path: str, flag_name: str) -> list[str] | None:
        value = self._value(path, flag_name)
        return value.split(",") if isinstance(value, str) else None if value is None else list(value)

    def _whitelist_refusal(self, path: str, key: str) -> str | None:
        pattern = str(self._value(path, "label-whitelist") or "")
        try:
            if "[:" not in pattern:  # Python would misread Go's named classes, such as [:alpha:].
                return None if re.search(pattern, key.rpartition("/")[2]) else f"has the labelWhiteList {pattern}"
        except re.error:
            pass
        return f"has the labelWhiteList {pattern}, which the suite cannot interpret"


class MasterConfig(Config):
    """An nfd-master's configuration. Each refusal is worded to follow the program's name in a sentence."""

    @property
    def publishes(self) -> bool:
        return not self._is_on("noPublish", "no-publish")

    @property
    def sets_taints(self) -> bool:
        return self._is_on("enableTaints", "enable-taints")

    @property
    def overwrites(self) -> bool:
        """Whether restrictions.allowOverwrite is on.

        Without it a master never updates the annotations that list what it has set, and so never removes any of that.
        """
        return self._value("restrictions.allowOverwrite") is not False

    @property
    def takes_third_party_labels(self) -> bool:
        return not self._is_on("restrictions.denyNodeFeatureLabels")

    @property
    def selects_namespaces(self) -> bool:
        return bool(self._value("restrictions.nodeFeatureNamespaceSelector"))

    def trusts(self, namespace_labels: Mapping[str, str]) -> bool:
        """Return whether the master reads the NodeFeatures of a namespace with these labels."""
        selector = self._value("restrictions.nodeFeatureNamespaceSelector") or {}
        parts = {key: selector.get(key.lower()) for key in ("matchLabels", "matchExpressions")}
        return selects(parts, namespace_labels)

    def refusal(self, aspect: str, key: str) -> str | None:
        """Return why the master would not set this label, annotation or resource, if it would not."""
        if aspect in _SWITCHES and self._is_on(f"restrictions.{_SWITCHES[aspect]}"):
            return f"has restrictions.{_SWITCHES[aspect]}"
        if aspect != "label":
            return None
        prefix = key.partition("/")[0]
        if prefix not in (self._items("extraLabelNs", "extra-label-ns") or []):
            for denied in self._items("denyLabelNs", "deny-label-ns") or []:
                if prefix.endswith(denied.lstrip("*")) if denied.startswith("*") else prefix == denied:
                    return f"has {denied} in denyLabelNs"
        return self._whitelist_refusal("labelWhiteList", key)


class WorkerConfig(Config):
    """An nfd-worker's configuration."""

    def refusal(self, key: str) -> str | None:
        """Return why the worker would not publish this label of one of its default sources, if it would not."""
        if self._is_on("core.noPublish", "no-publish"):
            return "has noPublish"
        source = key.rpartition("/")[2].partition("-")[0]
        # The setting's older name, core.sources, takes precedence over the newer one.
        labels = "core.sources" if self._value("core.sources") is not None else "core.labelSources"
        for path, flag_name in ((labels, "label-sources"), ("core.featureSources", "feature-sources")):
            names = self._items(path, flag_name)
            mentions = [name for name in (["all"] if names is None else names) if name in ("all", source, f"-{source}")]
            if not mentions or mentions[-1].startswith("-"):
                return f"does not have {source} among its {flag_name.replace('-', ' ')}"
        return self._whitelist_refusal("core.labelWhiteList", key)
