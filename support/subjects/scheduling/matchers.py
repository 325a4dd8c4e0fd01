"""Matchers for what a scheduler has done with pods, and for the status of Volcano's queues and gangs."""

from collections.abc import Iterator, Mapping
from subprocess import CompletedProcess

from support.cluster.pods import describe, is_leaving, is_running
from support.kube.kinds import Object, name_of
from support.matchers.base import Expectation, Finding
from support.subjects.scheduling.pod_counts import PodCounts, SubmissionStatus
from support.subjects.scheduling.resources import Resources
from support.workloads.placement import node_of, refusal_of


def _pods(found: SubmissionStatus) -> str:
    lines = [describe(pod) + ("; it is being deleted" if is_leaving(pod) else "") for pod in found.pods]
    return "\n".join(f"  {line}" for line in lines or ["It has no pods."])


def _pod_names(found: SubmissionStatus) -> list[str]:
    """Return the names of the submission's pods, including evicted ones that no longer exist."""
    return [f"pod {name}" for name in sorted(found.submitted.union(map(name_of, found.pods)))]


def stands_at(expected: PodCounts) -> Expectation[SubmissionStatus]:
    """Match a submission with exactly these numbers of placed, waiting and evicted pods."""
    return Expectation(
        f"pods of which there are {expected}",
        lambda found: (
            [] if found.counts == expected else [Finding("wrong-pod-counts", f"{found.name} has {found.counts}")]
        ),
        picture=_pods,
        examined=_pod_names,
    )


def lacks_room() -> Expectation[SubmissionStatus]:
    def complaints(found: SubmissionStatus) -> Iterator[Finding]:
        refusals = " ".join(refusal_of(pod) or "" for pod in found.pods)
        if "Insufficient cpu" not in refusals and "Insufficient memory" not in refusals:
            yield Finding("other-refusal", f"{found.name} waits for another reason")

    return Expectation("pods that wait for lack of CPU or memory", complaints, picture=_pods, examined=_pod_names)


def are_all_in_place() -> Expectation[Mapping[str, Object | None]]:
    def complaints(pods: Mapping[str, Object | None]) -> Iterator[Finding]:
        for name, pod in pods.items():
            if not pod or is_leaving(pod):
                yield Finding("placeholder-deleted", f"pod {name} has been deleted", node_of(pod) if pod else None)
            elif not is_running(pod):
                yield Finding("placeholder-not-running", describe(pod), node_of(pod))

    return Expectation(
        "placeholders that all still run", complaints, examined=lambda pods: [f"pod {name}" for name in pods]
    )


def state_of(obj: Object) -> str | None:
    """Return a Queue's `state`, a PodGroup's `phase` or a Job's `state.phase`, or None if there is none yet."""
    status = obj.get("status", {})
    state = status.get("state") or status.get("phase")
    found: str | None = state.get("phase") if isinstance(state, dict) else state
    return found


def _title(obj: Object) -> str:
    return f"{obj['kind']} {name_of(obj)}"


def _titles(obj: Object) -> list[str]:
    return [_title(obj)]


def is_in_state(state: str) -> Expectation[Object]:
    def complaints(obj: Object) -> Iterator[Finding]:
        if (found := state_of(obj)) != state:
            text = f"{_title(obj)} is {found}" if found else f"Volcano has given {_title(obj)} no state"
            yield Finding("wrong-state", text)

    return Expectation(f"the state {state}", complaints, examined=_titles)


def is_unschedulable_for(reason: str) -> Expectation[Object]:
    def complaints(group: Object) -> Iterator[Finding]:
        conditions = [each for each in group.get("status", {}).get("conditions", []) if each["status"] == "True"]
        if not any((each["type"], each.get("reason")) == ("Unschedulable", reason) for each in conditions):
            said = ", ".join(f"{each['type']} ({each.get('reason')})" for each in conditions)
            yield Finding("condition-missing", f"{_title(group)} has {said or 'no condition'}")

    return Expectation(f"the condition Unschedulable ({reason})", complaints, examined=_titles)


def has_share(weight: int, deserved: Resources) -> Expectation[Object]:
    def complaints(queue: Object) -> Iterator[Finding]:
        found = queue["spec"].get("weight"), Resources.of(queue["spec"].get("deserved", {}))
        if found != (weight, deserved):
            yield Finding("wrong-share", f"{_title(queue)} has weight {found[0]} and deserves {found[1]}")

    return Expectation(f"a queue of weight {weight} that deserves {deserved}", complaints, examined=_titles)


def is_gone() -> Expectation[list[Object]]:
    """Match an empty list, which is what a watch on one object returns once it is deleted."""

    def complaints(left: list[Object]) -> Iterator[Finding]:
        for obj in left:
            finalizers = obj["metadata"].get("finalizers", [])
            yield Finding("not-deleted", f"{_title(obj)} is still there, with the finalizers {finalizers}")

    return Expectation("that it is gone", complaints)


def lists(name: str, state: str) -> Expectation[CompletedProcess[str]]:
    """Match a successful vcctl call whose output has a row with this name and state."""

    def complaints(result: CompletedProcess[str]) -> Iterator[Finding]:
        rows = [row for row in map(str.split, result.stdout.splitlines()) if row[:1] == [name]]
        if result.returncode:
            yield Finding("vcctl-failed", f"vcctl exited with {result.returncode}")
        elif not rows:
            yield Finding("row-missing", "there is no such row")
        elif not any(state in row for row in rows):
            yield Finding("wrong-state", "its row says otherwise")

    return Expectation(
        f"a row for {name} that says {state}", complaints, picture=lambda result: result.stdout + result.stderr
    )
