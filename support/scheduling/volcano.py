"""The cluster's own Volcano, and what scenarios need of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from support.cluster import kinds
from support.cluster.kinds import name_of
from support.errors import NotRun
from support.planning.needs import Need, Offer
from support.planning.survey import Program
from support.run.run import Run, RunPart
from support.run.world import World
from support.scheduling.volcano_config import BUILT_IN, VolcanoConfig, flag_value, parse_config

ADVICE = "Install Volcano, or use the lab with its images: `make acceptance PULL=1`"


class Volcano(RunPart):
    @cached_property
    def scheduler(self) -> Program:
        for program in ("vc-scheduler", "vc-controller-manager"):
            if not self.run.installed(program):
                raise NotRun(f"the cluster has no pod of Volcano's {program}. {ADVICE}")
        for kind in (kinds.QUEUE, kinds.POD_GROUP, kinds.VOLCANO_JOB, kinds.VOLCANO_COMMAND):
            if not self.cluster.serves(kind):
                raise NotRun(f"the cluster does not serve {kind.plural} of {kind.api_version}. {ADVICE}")
        return self.run.installed("vc-scheduler")[0]

    @property
    def scheduler_name(self) -> str:
        return flag_value(self.scheduler.arguments, "--scheduler-name") or "volcano"

    @cached_property
    def config(self) -> VolcanoConfig:
        if not (path := flag_value(self.scheduler.arguments, "--scheduler-conf")):
            return BUILT_IN
        for name in self.scheduler.config_maps:
            files = (self.cluster.get(kinds.CONFIG_MAP, name, self.scheduler.namespace) or {}).get("data", {})
            if text := files.get(PurePosixPath(path).name):
                return parse_config(text)
        raise NotRun(f"no ConfigMap of pod {self.scheduler.pod} holds {path}, so Volcano's plugins are unknown")


@dataclass(frozen=True)
class VolcanoWith(Need):
    name: str
    part: str  # action or plugin

    def check_cluster(self, run: Run) -> None:
        volcano = Volcano.of(run)
        if not volcano.config.has(self.name, self.part):
            raise NotRun(
                f"Volcano's scheduler lacks the {self.part} {self.name}: "
                f"add it to its config file in namespace {volcano.scheduler.namespace}"
            )

    def provide(self, world: World) -> None:
        volcano = Volcano.of(world.run)
        world.run.versions["volcano"] = volcano.scheduler.image
        world.note(f"Volcano has {volcano.config}.")


# Without this plugin Volcano ignores node affinity, and the pods would leave the scenario's nodes.
VOLCANO = VolcanoWith("predicates", "plugin")


class NoOtherVictims(Need):
    """Volcano evicts only pods that it schedules."""

    def check_node(self, offer: Offer) -> None:
        for pod in offer.site.other_pods():
            if pod["spec"].get("schedulerName") == Volcano.of(offer.run).scheduler_name:
                raise NotRun(f"runs {pod['metadata']['namespace']}/{name_of(pod)}, which Volcano might evict")
