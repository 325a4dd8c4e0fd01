"""What a scenario's rules and features need of the master's release and configuration."""

from collections.abc import Sequence
from dataclasses import dataclass

from support.engine.needs import AboutLabelling, Need
from support.engine.run import Run
from support.errors import NotRun
from support.subjects.nfd import rules
from support.subjects.nfd.conditions import ALWAYS, expressions
from support.subjects.nfd.installation import Installation
from support.subjects.nfd.rules import Row
from support.subjects.nfd.versions import Versions

NEWER_OPERATORS = {"Ge": (0, 18), "Le": (0, 18), "GeLe": (0, 18)}


@dataclass(frozen=True)
class NfdRelease(Need):
    """The need for a master from the release that introduced `what`, or later. An unknown version is accepted."""

    least: tuple[int, int]
    what: str

    def check_cluster(self, run: Run) -> None:
        Versions.of(run).require(Installation.of(run).master, self.least, self.what)


@dataclass(frozen=True)
class PublishedFeatures(AboutLabelling):
    """The need for a master that accepts a NodeFeature with these labels from the run's namespace."""

    labels: Sequence[str] = ()

    def check_cluster(self, run: Run) -> None:
        installation = Installation.of(run)
        installation.require_features_read()
        if self.labels and not installation.master_config.takes_third_party_labels:
            raise NotRun(
                "the installed nfd-master has restrictions.denyNodeFeatureLabels, so it ignores the run's labels"
            )
        for key in self.labels:
            installation.require_output("label", key)


@dataclass(frozen=True)
class Rules(AboutLabelling):
    """The need for a master that understands these rules, and is allowed to set everything that they name.

    That includes the output of rules that should not match: a filter that dropped it would hide a wrong match.
    """

    rows: Sequence[Row]

    def check_cluster(self, run: Run) -> None:
        installation = Installation.of(run)
        for row in self.rows:
            for field, operator in expressions(row.get("when", ALWAYS)):
                if field == "matchName":
                    NfdRelease((0, 15), "matchName").check_cluster(run)
                if operator in NEWER_OPERATORS:
                    NfdRelease(NEWER_OPERATORS[operator], f"the operator {operator}").check_cluster(run)
                if installation.operators and operator not in installation.operators:
                    raise NotRun(f"the cluster's NodeFeatureRule CRD does not allow the operator {operator}")
            for aspect, key in rules.outputs(row):
                if aspect == "annotation":
                    NfdRelease((0, 15), "annotations in rules").check_cluster(run)
                installation.require_output(aspect, key)
