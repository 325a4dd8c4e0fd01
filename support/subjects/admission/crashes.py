"""Tells whether systemd has had to start a node's kubelet again."""

from hamcrest import assert_that

from support.engine.needs import Systemd
from support.engine.world import ScenarioFixture, World
from support.node.inspector import ON_NODE
from support.workloads.matchers import kubelet_that


class CountsCrashes(Systemd):
    """The need to know how often the kubelet had exited before the scenario."""

    def provide(self, world: World) -> None:
        Crashes.of(world)


class Crashes(ScenarioFixture):
    """systemd's count of the kubelet's exits. A restart by hand sets it to 0."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._target = world.target
        self._at_first, self._restarts = self._count(), self._target.kubelet.restarts

    def expect_none(self) -> None:
        name = self._target.name
        has_exited = self._count() > (self._at_first if self._restarts == self._target.kubelet.restarts else 0)
        complaint = f"systemd has had to start the kubelet of {name} again" if has_exited else ""
        assert_that(complaint, kubelet_that("keeps running", name))

    def _count(self) -> int:
        inspector = self._target.inspector
        unit = str(inspector.kubelet and inspector.kubelet.unit)
        return int(inspector.shell.run(*ON_NODE, "systemctl", "show", "--property=NRestarts", "--value", unit))
