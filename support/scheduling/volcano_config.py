"""What Volcano's scheduler is set to do, from its command line and its config file."""

from collections.abc import Sequence
from dataclasses import dataclass

import yaml

from support.errors import NotRun


@dataclass(frozen=True)
class VolcanoConfig:
    actions: tuple[str, ...]
    plugins: tuple[str, ...]

    def has(self, name: str, part: str) -> bool:
        return name in (self.actions if part == "action" else self.plugins)

    def __str__(self) -> str:
        return f"the actions {', '.join(self.actions)} and the plugins {', '.join(self.plugins)}"


BUILT_IN = VolcanoConfig(
    ("enqueue", "allocate", "backfill"),
    ("priority", "gang", "conformance", "overcommit", "drf", "predicates", "proportion", "nodeorder"),
)


def parse_config(text: str) -> VolcanoConfig:
    try:
        content = yaml.safe_load(text)
        actions = tuple(action.strip() for action in content["actions"].split(","))
        plugins = tuple(plugin["name"] for tier in content.get("tiers") or [] for plugin in tier["plugins"])
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise NotRun("the config file of Volcano's scheduler is not YAML with actions and tiers of plugins") from None
    return VolcanoConfig(actions, plugins)


def flag_value(arguments: Sequence[str], flag: str) -> str | None:
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        name, equals, value = argument.partition("=")
        if name == flag:
            return value if equals else following
    return None
