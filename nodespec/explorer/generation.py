"""Generates kubelet settings and trials from a seed."""

from random import Random

from nodespec.explorer.coverage import Coverage
from nodespec.explorer.machine import Machine
from nodespec.explorer.operations import Draw
from nodespec.explorer.trial import Configuration, Trial
from support.kubelet.settings import BY_SOCKET, RIVALS
from support.workloads.hardware import NEARLY_ALL, RESERVATIONS

DRAWS = 8  # Of which the most novel is taken.
TOPOLOGY_POLICIES = ("none", "best-effort", "restricted", "single-numa-node", "single-numa-node")


class Generator:
    """Generates trials for one node, and prefers those whose traits have seldom been together."""

    def __init__(self, machine: Machine, random: Random, coverage: Coverage) -> None:
        self._machine, self._random, self._coverage = machine, random, coverage

    def configuration(self) -> Configuration:
        if self._machine.fixed:
            return self._machine.fixed
        drawn = [self._configuration() for _ in range(DRAWS)]
        return max(drawn, key=lambda each: self._coverage.novelty(each.traits | {"pinned container"}))

    def trial(self, configuration: Configuration, running: bool, restart: bool | None) -> Trial:
        restart = self._chance(0.9) if restart is None else restart
        draws = (Draw(self._machine, configuration, self._random) for _ in range(DRAWS))
        drawn = [Trial(configuration, each.operations(running, restart)) for each in draws]
        return max(drawn, key=lambda each: self._coverage.novelty(each.traits))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _configuration(self) -> Configuration:
        choice, topology = self._random.choice, self._machine.topology
        policy, topology_policy = "none" if self._chance(0.03) else "static", choice(TOPOLOGY_POLICIES)
        offered = [
            it for it in self._machine.options if it != BY_SOCKET or topology.sockets <= len(topology.numa_nodes)
        ]
        options: set[str] = set()
        for option in self._random.sample(offered, min(choice((0, 1, 1, 2, 2, 3)), len(offered))):
            if policy == "static" and not any(pair <= {option, topology_policy, *options} for pair in RIVALS):
                options.add(option)
        return Configuration(
            policy,
            frozenset(options),
            choice([None, None, "amount", *(each for each in RESERVATIONS if each != NEARLY_ALL)]),
            topology_policy,
            choice(("container", "container", "pod")) if topology_policy != "none" else "container",
            choice(("None", "Static")),
        )
