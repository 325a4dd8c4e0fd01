"""The cluster's own Volcano, and what scenarios need of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from support.cluster.pods import pod_title
from support.engine.needs import Candidate, Need
from support.engine.run import Run, RunFixture
from support.engine.survey import Program
from support.engine.world import World
from support.errors import NotRun
from support.flags import flag_value
from support.kube.versions import release_of, tag_of
from support.subjects.scheduling.kinds import POD_GROUP, QUEUE, VOLCANO_COMMAND, VOLCANO_JOB
from support.subjects.scheduling.volcano_config import BUILT_IN, VolcanoConfig, parse_config

ADVICE = "Install Volcano, or use the lab with its images: `make acceptance PULL=1`"


class Volcano(RunFixture):
    """The installed Volcano's scheduler and its configuration. Reading either raises NotRun if it is missing."""

    @cached_property
    def scheduler(self) -> Program:
        for program in ("vc-scheduler", "vc-controller-manager"):
            if not self.run.installed(program):
                raise NotRun(f"the cluster has no pod of Volcano's {program}. {ADVICE}")
        for kind in (QUEUE, POD_GROUP, VOLCANO_JOB, VOLCANO_COMMAND):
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
        if text := self.scheduler.config_file(self.cluster, PurePosixPath(path).name):
            return parse_config(text)
        raise NotRun(f"no ConfigMap of pod {self.scheduler.pod} holds {path}, so Volcano's plugins are unknown")


@dataclass(frozen=True)
class VolcanoWith(Need):
    """The need for a Volcano scheduler that has this action or plugin enabled."""

    name: str
    part: str  # action or plugin

    def check_cluster(self, run: Run) -> None:
        volcano = Volcano.of(run)
        if not volcano.config.has(self.name, self.part):
            raise NotRun(
                f"Volcano's scheduler lacks the {self.part} {self.name}: "
                f"add it to its config file in namespace {volcano.scheduler.namespace}"
            )
        if self.name == "predicates" and not volcano.config.switch(self.name, "enablePredicate", default=True):
            raise NotRun("Volcano's plugin predicates has enablePredicate off, so pods could land on any node")
        if self.name == "preempt" and not volcano.config.victim_choosers:
            raise NotRun("no plugin of Volcano's scheduler has enablePreemptable on, so it preempts nothing")

    def provide(self, world: World) -> None:
        volcano = Volcano.of(world.run)
        world.run.versions["volcano"] = volcano.scheduler.image
        world.note(f"Volcano has {volcano.config}.")


# Without this plugin Volcano ignores node affinity, and the pods would leave the scenario's nodes.
VOLCANO = VolcanoWith("predicates", "plugin")


class QueueShares(Need):
    """The need for a Volcano whose scheduler cannot be stalled by a queue's deserved share or capability.

    From v1.11 to v1.13 the hierarchical capacity plugin schedules nothing, for anybody, while the root queue's children
    ask for more than it has. The root's total changes with the cluster's nodes, so no check of the amounts here would
    stay valid.
    """

    def check_cluster(self, run: Run) -> None:
        volcano = Volcano.of(run)
        tag = tag_of(volcano.scheduler.image)
        release = release_of(tag)
        spared = release and (release < (1, 11, 0) or release > (1, 14, 0) or tag == "v1.14.0")
        if volcano.config.switch("capacity", "enableHierarchy", default=False) and not spared:
            raise NotRun(
                f"Volcano ({tag or 'of unknown version'}) has hierarchical queues, and before v1.14 it stops all "
                "scheduling while a queue asks for more than the root queue has left"
            )


class PreemptsByPriority(Need):
    """The need for a Volcano that has the priority plugin in every tier that chooses preemption victims."""

    def check_cluster(self, run: Run) -> None:
        for tier in Volcano.of(run).config.victim_choosers:
            if "priority" not in tier:
                raise NotRun(
                    f"Volcano may preempt pods of equal priority: a tier without the plugin priority has "
                    f"enablePreemptable on for {', '.join(tier)}"
                )


class NoOtherVictims(Need):
    """The need for a node where Volcano schedules nobody else's pods. It evicts only pods that it schedules."""

    def check_node(self, candidate: Candidate) -> None:
        for pod in candidate.target.other_pods():
            if pod["spec"].get("schedulerName") == Volcano.of(candidate.run).scheduler_name:
                raise NotRun(f"runs {pod_title(pod)}, which Volcano might evict")
