"""Follows a run's Job to its end, and finds out what became of each shard."""

import time
from dataclasses import dataclass
from datetime import datetime

from nodespec.in_cluster.account import JOB_LABEL
from support import progress
from support.cluster.api import Cluster
from support.cluster.pods import describe, events_of, has_ended, is_leaving
from support.deadlines import Wait
from support.errors import SuiteError
from support.kube.kinds import JOB, POD, Object, annotations_of, labels_of, name_of, statuses_of
from support.run.launch import BAD_INPUT

INDEX = "batch.kubernetes.io/job-completion-index"
PAUSE_SECONDS = 2.0


@dataclass(frozen=True)
class Fate:
    """Why a shard may have stored no report."""

    reason: str
    is_bad_input: bool = False  # No shard can run with such input.


class Watcher:
    """Polls one Job and its pods."""

    def __init__(self, cluster: Cluster, job: Object) -> None:
        self._cluster, self._job = cluster, job
        self._pods: dict[int, Object] = {}  # As last seen, since a pod may be deleted.
        self._said: dict[int, str] = {}
        self._obstacle: str | None = None

    def await_end(self) -> None:
        """Return once no shard runs or will. If no pod has been running for as long as one may take to start, stop."""
        last_life = time.monotonic()
        while True:
            pods = self._look()
            if any(self._is_alive(pod) for pod in pods):
                last_life = time.monotonic()
            elif self._is_over():
                return
            elif time.monotonic() - last_life > self._cluster.seconds(Wait.POD_START):
                self._obstacle = self._why_none_starts(pods)
                self.stop()
                return
            time.sleep(PAUSE_SECONDS)

    def has_ended(self) -> bool:
        """Return whether the Job is over, and no shard is still cleaning up."""
        return self._is_over() and not any(map(self._is_alive, self._list_pods()))

    def stop(self) -> None:
        """Suspend the Job. Its pods get SIGTERM, on which they clean up and store what they have."""
        self._job = self._cluster.patch(self._job, {"spec": {"suspend": True}})

    def fate(self, index: int) -> Fate:
        pod = self._pods.get(index)
        state = statuses_of(pod).get("nodespec", {}).get("state", {}) if pod else {}
        if ended := state.get("terminated"):
            _, mark, message = ended.get("message", "").rpartition("nodespec: ")
            if mark and ended["exitCode"] == BAD_INPUT:
                return Fate(message.strip(), is_bad_input=True)
            return Fate(f"its pod ended with exit code {ended['exitCode']} ({ended.get('reason', 'no reason')})")
        if self._obstacle and "running" not in state:
            return Fate(self._obstacle, is_bad_input=True)
        return Fate("its pod is gone, or never started")

    def _look(self) -> list[Object]:
        namespace, run_id = self._job["metadata"]["namespace"], labels_of(self._job)[JOB_LABEL]
        if not (job := self._cluster.get(JOB, name_of(self._job), namespace)):
            raise SuiteError(f"somebody has deleted the Job of run {run_id}, and its reports with it")
        self._job = job
        pods = self._list_pods()
        for pod in pods:
            index, phase = int(annotations_of(pod)[INDEX]), pod["status"]["phase"]
            self._pods[index] = pod
            if phase != self._said.setdefault(index, "Pending"):
                self._said[index] = phase
                progress.say(f"Shard {index}: {phase.lower()}")
        return pods

    def _list_pods(self) -> list[Object]:
        selector = f"{JOB_LABEL}={labels_of(self._job)[JOB_LABEL]}"
        return list(self._cluster.each(POD, self._job["metadata"]["namespace"], labels=selector))

    def _is_alive(self, pod: Object) -> bool:
        """Return whether the pod runs. On a node that has died it seems to, until it has outstayed its deletion."""
        is_overdue = (
            is_leaving(pod) and datetime.fromisoformat(pod["metadata"]["deletionTimestamp"]) < self._cluster.now()
        )
        return pod["status"]["phase"] == "Running" and not is_overdue

    def _is_over(self) -> bool:
        spec, status = self._job["spec"], self._job.get("status", {})
        reached = {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}
        return bool(reached & {"Complete", "Failed", "Suspended"}) or (
            status.get("succeeded", 0) + status.get("failed", 0) >= spec["completions"]
        )

    def _why_none_starts(self, pods: list[Object]) -> str:
        if waiting := next((pod for pod in pods if not has_ended(pod)), None):
            advice = "Check the settings `runner_image`, `pull_secret`, `runner_node_selector` and `runner_tolerations`"
            return f"the run's pods do not start: {describe(waiting)}. {advice}"
        events = events_of(self._cluster, self._job)
        return f"the Job makes no pod: {events[-1] if events else 'no event says why'}"
