"""Orders scenarios so that each kubelet configuration costs only one restart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nodespec.jobs import Job
from support.errors import NotRun, SuiteError
from support.kube.nodes import ready_condition
from support.kubelet.settings import KubeletSettings
from support.node.target import TargetNode


@dataclass(frozen=True)
class KubeletForecast:
    """A prediction of a kubelet's settings as jobs run on its node.

    It mirrors the planner, which keeps settings that fit and otherwise derives new ones from the original settings.
    """

    original: KubeletSettings
    present: KubeletSettings

    def fits(self, job: Job) -> bool:
        """Return whether the job needs no restart. That includes a job that this kubelet can never run."""
        try:
            return not job.requirement.changes(self.present) and not job.reservation
        except NotRun:
            return True

    def after(self, job: Job) -> Self:
        if self.fits(job):
            return self
        try:
            return type(self)(self.original, self.original.changed(job.requirement.changes(self.original)))
        except NotRun:
            return self


def kubelet_of(target: TargetNode) -> KubeletForecast | None:
    """Return the node's forecast, or None if its kubelet is unavailable. The planner reports that for each scenario."""
    try:
        return (
            KubeletForecast(target.kubelet.original_settings, target.kubelet.settings)
            if ready_condition(target.node) and not target.lost
            else None
        )
    except (SuiteError, NotRun):
        return None


def choose(jobs: Sequence[Job], kubelet: KubeletForecast | None, others: Sequence[KubeletForecast] = ()) -> Job:
    """Return the job to run next, preferring one that needs no kubelet restart.

    Jobs that fit one of the `others` are left to that kubelet, unless no other job remains.
    """
    if not kubelet:
        return jobs[0]
    if fitting := next(filter(kubelet.fits, jobs), None):
        return fitting
    unserved = [job for job in jobs if not any(other.fits(job) for other in others)]
    if not unserved:
        return max(jobs, key=lambda job: sum(map(kubelet.after(job).fits, jobs)))
    if plain := [job for job in unserved if not job.reservation]:
        return _most_particular(plain, kubelet)
    return min(unserved, key=lambda job: (job.reservation, repr(job.requirement)))


def in_order(jobs: Sequence[Job], kubelet: KubeletForecast | None) -> list[Job]:
    pending, ordered = list(jobs), []
    while pending:
        job = choose(pending, kubelet)
        pending.remove(job)
        ordered.append(job)
        kubelet = kubelet and kubelet.after(job)
    return ordered


def _most_particular(jobs: Sequence[Job], kubelet: KubeletForecast) -> Job:
    """Return the job whose requirement is the strictest. Ties go to the job whose settings suit the most jobs.

    Its restart cannot be avoided, and less strict jobs may then run on the same settings.
    """
    choices = {repr(job.requirement): job for job in reversed(jobs)}.values()
    outcomes = {job: kubelet.after(job) for job in choices}

    def rank(job: Job) -> tuple[int, int, int]:
        homes = {repr(outcome.present) for outcome in outcomes.values() if outcome.fits(job)}
        return len(homes), -sum(map(outcomes[job].fits, jobs)), jobs.index(job)

    return min(choices, key=rank)
