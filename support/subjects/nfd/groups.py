"""NodeFeatureGroups: named sets of nodes that a master keeps up to date."""

from hamcrest import assert_that, equal_to

from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture
from support.kube.kinds import Object, name_of
from support.node.target import TargetNode
from support.subjects.nfd.conditions import ALWAYS, matching
from support.subjects.nfd.kinds import FEATURE_GROUP
from support.subjects.nfd.workers import marker


def _members(group: Object) -> list[str]:
    return sorted(node["name"] for node in group.get("status", {}).get("nodes") or [])


class Groups(ScenarioFixture):
    """The NodeFeatureGroup that a scenario creates and checks."""

    _group: Object | None = None

    def create(self, targets: list[TargetNode]) -> None:
        rules = [{"name": target.name, **matching(ALWAYS, marker(target))} for target in targets]
        manifest = FEATURE_GROUP.manifest(self.workspace.name("group"), spec={"featureGroupRules": rules})
        self._group = self.world.create(manifest)

    def expect_members(self, targets: list[TargetNode]) -> None:
        if not self._group:
            raise missing_step("made a group", "a group asks for a feature that only the first node has")
        wanted = sorted(target.name for target in targets)
        group = self.cluster.until(self._group, lambda now: _members(now) == wanted, Wait.REACTION)
        assert_that(_members(group), equal_to(wanted), f"the nodes of NodeFeatureGroup {name_of(group)}")
