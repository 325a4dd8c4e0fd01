"""The messages between a worker and the coordinator."""

from dataclasses import dataclass

from nodespec.ordering import KubeletForecast
from support.cluster.pulls import Pulls
from support.kube.kinds import Object
from support.report.model import Report, Result


@dataclass(frozen=True)
class Assignment:
    """To a worker: open a run on these nodes, and ask for work until there is none."""

    run_id: str  # That of the whole run, a dash and a number. Each worker has its own leases and its own clean-up.
    behave_arguments: list[str]
    nodes: list[tuple[Object, bool]]  # Each with whether it is disposable.
    pulls: Pulls  # Those of the whole run so far.
    more_to_come: bool = False  # The worker may get another node, and may leave its run open for that.


@dataclass(frozen=True)
class MoreNodes:
    """To a worker that has asked for work: add these nodes to the run, and ask again."""

    nodes: list[tuple[Object, bool]]


@dataclass(frozen=True)
class WantsWork:
    """From a worker: a request for a job. The answer may take long: a scenario's location, MoreNodes or None."""

    kubelet: KubeletForecast | None


@dataclass(frozen=True)
class WantsPrograms:
    """From a worker: a request for the cluster's installed programs. The answer is a list, or an error message."""


@dataclass(frozen=True)
class Ended:
    """From a worker: a scenario has ended with this result."""

    result: Result
    stopped: str | None  # Why no further scenario is to start, on any node.
    pulls: Pulls


@dataclass(frozen=True)
class Finished:
    """From a worker: its run has ended, and has cleaned up unless it `stays_open`.

    The report has no results, since each came in an `Ended`.
    """

    report: Report
    tested: set[str]
    bad_input: str | None
    stays_open: bool = False


@dataclass(frozen=True)
class Closed:
    """From a worker that was sent None while its run stayed open: it has cleaned up, and exits."""

    problems: list[str]


@dataclass(frozen=True)
class Failed:
    """From a worker: its run could not be opened."""

    reason: str
