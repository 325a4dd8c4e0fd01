"""A fault that the explorer has confirmed with running pods, and whether it is a known one."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from nodespec.explorer.predictions import Decision
from support.cpu.cpulist import Cpus
from support.cpu.topology import Topology
from support.engine.known_faults import KnownFault
from support.kubelet.model.prediction import UNKNOWN
from support.report.model import FindingRecord

UNEVEN, PARTLY_RESERVED = "uneven cores", "a partly reserved core"


def node_traits(topology: Topology, reserved: Cpus) -> set[str]:
    """Return the traits that a finding has from its node, beside those of its trial."""
    had = {UNEVEN: topology.is_uneven, PARTLY_RESERVED: bool(topology.split_cores(reserved))}
    return {name for name, has in had.items() if has}


class Discovery(BaseModel):
    """One entry of `found` in explore.json."""

    name: str  # Of its files.
    title: str
    steps: list[str]
    traits: list[str]
    at_restart: bool = False  # Whether the last operation is a restart of the kubelet.
    message: str
    findings: list[FindingRecord] = []
    operations: int  # That the search had done when it first showed, without those spent on shrinking.
    seconds: int
    duplicates: int = 0
    known: list[str] = []  # The known faults that explain it. With none, it is new to the suite.
    versions: dict[str, str] = {}
    releases: dict[str, str] = {}  # That known faults are compared with. Somebody's own build is none.
    hardware: dict[str, str] = {}
    kubelet: dict[str, str] = {}
    lab: list[str] | None = None  # The options of the lab that it was found on.

    def _has(self, traits: list[str]) -> bool:
        return set(traits) <= set(self.traits) and ("restart" in traits) == self.at_restart

    def explained_by(self, faults: Iterable[KnownFault]) -> list[KnownFault]:
        """Return those of the faults that together explain every finding, or none."""
        fitting = (each for each in faults if each.traits is not None and self._has(each.traits))
        found = [each for each in fitting if each.affects(self.releases) and any(map(each.accounts_for, self.findings))]
        return found if all(any(fault.accounts_for(each) for fault in found) for each in self.findings) else []


class Misprediction(BaseModel):
    """A pod with which the kubelet did something else than the model of admission says."""

    difference: str
    steps: list[str]  # The last one asks for the pod.


class Predictions(BaseModel):
    """How the model of admission has fared. A prediction is right if the outcome, the CPUs and the memory are."""

    right: int = 0
    unknown: dict[str, int] = {}  # By the model's reason.
    wrong: list[Misprediction] = []

    @property
    def total(self) -> int:
        return self.right + sum(self.unknown.values()) + len(self.wrong)

    def add(self, decision: Decision, steps: Sequence[str]) -> None:
        prediction = decision.prediction()
        if difference := decision.difference(prediction):
            self.wrong.append(Misprediction(difference=difference, steps=list(steps)))
        elif prediction.outcome == UNKNOWN:
            self.unknown[prediction.why] = self.unknown.get(prediction.why, 0) + 1
        else:
            self.right += 1


class Exploration(BaseModel):
    """What explore.json holds."""

    format: int = 1
    seed: int
    seconds: int = 0
    trials: int = 0
    operations: int = 0
    covered: int = 0  # Pairs of traits.
    uncovered: list[tuple[str, str]] = []
    found: list[Discovery] = []
    unconfirmed: list[str] = []  # Failures that did not happen again with running pods, or that the end cut short.
    not_run: dict[str, int] = {}  # Trials, by the reason.
    problems: list[str] = []
    predictions: Predictions = Predictions()

    @property
    def exit_code(self) -> int:
        if any(not each.known for each in self.found):
            return 1
        return 2 if self.problems or not self.operations else 0
