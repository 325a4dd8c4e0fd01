"""The configuration of Volcano's scheduler: its actions and its tiers of plugins."""

from dataclasses import dataclass, field
from pathlib import Path

from support.errors import BadInput, NotRun
from support.kube.kinds import Object
from support.userfile import go_values

# The plugins that choose victims for the preempt action, unless enablePreemptable is off.
VICTIM_PLUGINS = frozenset({"priority", "gang", "conformance", "drf", "pdb", "cdp", "tdm", "extender"})


@dataclass(frozen=True)
class VolcanoConfig:
    """The actions and plugins that Volcano's scheduler has enabled."""

    actions: tuple[str, ...]
    plugins: tuple[str, ...]
    tiers: tuple[tuple[Object, ...], ...] = field(default=(), compare=False)  # Each plugin with its switches.

    def switch(self, plugin: str, name: str, default: bool) -> bool:
        """Return how a plugin's switch is set, or the default if the file does not set it."""
        values = (entry.get(name) for tier in self.tiers for entry in tier if entry["name"] == plugin)
        return next((bool(value) for value in values if value is not None), default)

    @property
    def victim_choosers(self) -> list[list[str]]:
        """The plugins that choose whom to preempt, by tier. The first tier whose plugins agree on a victim decides."""
        tiers = (
            [
                each["name"]
                for each in tier
                if each["name"] in VICTIM_PLUGINS and each.get("enablePreemptable") is not False
            ]
            for tier in self.tiers
        )
        return [tier for tier in tiers if tier]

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
        content = go_values(Path("volcano-scheduler.conf"), text.encode())
        actions = tuple(action.strip() for action in content["actions"].split(","))
        tiers = tuple(tuple(tier["plugins"]) for tier in content.get("tiers") or [])
        plugins = tuple(plugin["name"] for tier in tiers for plugin in tier)
    except (BadInput, KeyError, TypeError, AttributeError):
        raise NotRun("the config file of Volcano's scheduler is not YAML with actions and tiers of plugins") from None
    return VolcanoConfig(actions, plugins, tiers)
