"""How a scenario's containers have fared: their exit codes, their restarts and their logs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

from hamcrest import assert_that

from support.cluster.pods import settled
from support.cpu.cpulist import counted
from support.engine.needs import Passive
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun
from support.findings import Measurement, Observed
from support.kube.kinds import Object, name_of, statuses_of
from support.matchers.base import Expectation, Finding
from support.workloads.containers import Container, Workload, Workloads
from support.workloads.logs import Log, log_of
from support.workloads.workload import containers_in

Aspect = Literal["exit code", "restarts"]
# A Then of the scenario judges that, so the step that runs the workload leaves it alone.
JUDGES: dict[Aspect, Passive] = {"exit code": Passive(), "restarts": Passive()}


def status_of(container: Container) -> Object:
    return statuses_of(container.workload.pod).get(container.request.name, {})


def exit_code_of(container: Container) -> int | None:
    code: int | None = status_of(container).get("state", {}).get("terminated", {}).get("exitCode")
    return code


def _about(
    expected: str, complaint: Callable[[Container], str | None], observed: Callable[[Container], Observed]
) -> Expectation[Container]:
    def complaints(container: Container) -> Iterator[Finding]:
        if text := complaint(container):
            yield Finding("pod-state", f"container {container.name} {text}", container.workload.pod["spec"]["nodeName"])

    return Expectation(
        f"a container that {expected}",
        complaints,
        examined=lambda container: [f"container {container.name}"],
        observed=lambda container: [replace(observed(container), node=container.workload.pod["spec"]["nodeName"])],
    )


def has_exited_with(code: int, ending: Callable[[Container], str]) -> Expectation[Container]:
    def complaint(container: Container) -> str | None:
        if (found := exit_code_of(container)) is None:
            return "has not exited"
        reason = status_of(container)["state"]["terminated"].get("reason")
        return None if found == code else f"has exited with code {found} ({reason}). Its log {ending(container)}"

    def observed(container: Container) -> Observed:
        found = exit_code_of(container)
        return Observed(
            f"the exit code of {container.request.name}", "none" if found is None else str(found), str(code)
        )

    return _about(f"has exited with code {code}", complaint, observed)


def has_restarted_at_most(most: int) -> Expectation[Container]:
    def restarts(container: Container) -> int:
        """The kubelet counts a restart only once the new container is there."""
        status = status_of(container)
        is_due = "waiting" in status.get("state", {}) and "terminated" in status.get("lastState", {})
        return int(status.get("restartCount", 0)) + is_due

    def complaint(container: Container) -> str | None:
        end = status_of(container).get("lastState", {}).get("terminated")
        last = f", last after exit code {end['exitCode']} ({end.get('reason')})" if end else ""
        return f"has restarted {counted(count, 'time')}{last}" if (count := restarts(container)) > most else None

    def observed(container: Container) -> Observed:
        name, count = f"the restarts of {container.request.name}", restarts(container)
        return Observed(name, str(count), f"at most {most}", measurement=Measurement(count, most=most))

    expected = f"has restarted at most {counted(most, 'time')}" if most else "has not restarted"
    return _about(expected, complaint, observed)


class Outcomes(ScenarioFixture):
    """What Thens have judged of the containers on one node. A crash that none of them expects fails the scenario."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._workloads = Workloads.of(world)
        self._target = world.target
        self.latest: list[Workload] = []  # What `it` refers to, until another kind of step adds pods. Then it is all.
        self._judged: set[tuple[Aspect, str]] = set()

    def containers(self, who: str) -> list[Container]:
        """Return the containers as they are now. Without `who`, those of the latest workload, less its sidecars."""
        if who:
            return self._current(self._workloads.containers(who))
        newest = self._workloads.newest
        workloads = self.latest if any(each is newest for each in self.latest) else self._workloads.all
        return self._current([each for each in containers_in(workloads) if each.request.role == "app"])

    def _current(self, containers: list[Container]) -> list[Container]:
        """The scenario's own record of a pod stays as it is, since other steps compare with it."""
        known = {name_of(each.workload.pod): each.workload for each in containers}
        now = {name: replace(each, pod=settled(self.cluster, each.pod)) for name, each in known.items()}
        return [Container(now[name_of(each.workload.pod)], each.request) for each in containers]

    def claim(self, who: str, aspect: Aspect) -> list[Container]:
        """Return the containers, and leave that aspect of them to the running step."""
        containers = self.containers(who)
        self._judged |= {(aspect, each.name) for each in containers}
        return containers

    def log(self, container: Container) -> Log:
        return log_of(self._target, self.cluster, container.workload.pod, container.request.name, container.name)

    def assert_exit_code(self, who: str, code: int) -> None:
        for each in self.claim(who, "exit code"):
            assert_that(each, self._exited_with(code))

    def assert_restarts(self, who: str, most: int) -> None:
        for each in self.claim(who, "restarts"):
            assert_that(each, has_restarted_at_most(most))

    def assert_logs(self, who: str, matcher: Callable[[list[Container]], Expectation[Log]], whole: bool = True) -> None:
        """Assert it of each named container's log, or without `who` of each pod's logs together.

        With `whole`, a log of which a part is lost can fail and cannot pass. Otherwise it is the other way round.
        """
        groups: dict[str, list[Container]] = {}
        for each in self.containers(who):
            groups.setdefault(each.name if who else name_of(each.workload.pod), []).append(each)
        lost = []
        for group in groups.values():
            logs, expectation = list(map(self.log, group)), matcher(group)
            title, text = " and ".join(each.title for each in logs), "\n".join(each.text for each in logs)
            log = replace(logs[0], title=title, text=text, lost=next((each.lost for each in logs if each.lost), None))
            gaps = [each.loss for each in logs if each.lost]
            if gaps and not whole and expectation.judge(log).findings:
                raise NotRun(gaps[0])
            assert_that(log, expectation)
            lost += gaps if whole else []
        if lost:
            raise NotRun(lost[0])

    def expect_no_other_crash(self, workloads: list[Workload]) -> None:
        """Assert that no container has failed or restarted. Where a Then may yet allow that, wait for the end."""
        self.latest = workloads
        unclaimed = [aspect for aspect, need in JUDGES.items() if need not in self.world.needs]
        self._assert_no_crash(workloads, unclaimed)
        self.world.look_again(partial(self._assert_no_crash, [replace(each) for each in workloads], [*JUDGES]))

    def _assert_no_crash(self, workloads: list[Workload], aspects: list[Aspect]) -> None:
        for each in containers_in(workloads):
            left = [aspect for aspect in aspects if (aspect, each.name) not in self._judged]
            if "exit code" in left and each.request.role != "sidecar" and exit_code_of(each):
                assert_that(each, self._exited_with(0))
            if "restarts" in left and has_restarted_at_most(0).judge(each).findings:
                assert_that(each, has_restarted_at_most(0))

    def _exited_with(self, code: int) -> Expectation[Container]:
        return has_exited_with(code, lambda container: self.log(container).ending)
