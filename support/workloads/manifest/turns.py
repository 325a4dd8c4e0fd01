"""Has the workers of one run take turns in an existing namespace, where a manifest's objects have only one name."""

from support.cluster.api import ignoring
from support.cluster.leases import RUN_LABEL
from support.cluster.workspace import Workspace
from support.deadlines import Wait
from support.engine.world import World
from support.errors import NotRun
from support.kube.kinds import CONFIG_MAP, Object, labels_of


def _whole_run(run_id: str) -> str:
    """Return the run's id as in the report, without the dash and number that a worker or a shard adds."""
    return run_id.partition("-")[0]


def is_of_this_run(workspace: Workspace, obj: Object) -> bool:
    """Return whether this process made the object, or another worker of the same run."""
    return _whole_run(labels_of(obj).get(RUN_LABEL, "")) == _whole_run(workspace.id)


def take_turn(world: World) -> None:
    """Wait until no other worker has a manifest's objects in the namespace, and keep them out for this scenario.

    The turn is a ConfigMap, which is made before the scenario's other objects and so deleted after them.
    """
    workspace = world.workspace
    if workspace.id == _whole_run(workspace.id):
        return
    name = f"nodespec-{_whole_run(workspace.id)}-turn"
    while True:
        with ignoring(409):
            world.create(CONFIG_MAP.manifest(name))
            return
        if held := world.cluster.get(CONFIG_MAP, name, workspace.namespace):
            _await_end_of_turn(workspace, held)


def _await_end_of_turn(workspace: Workspace, held: Object) -> None:
    """Wait a while for the turn to end. Raises NotRun if it lasts, though its worker had already gone."""
    holder = labels_of(held).get(RUN_LABEL)
    is_alive = workspace.leases.other_holder(f"run {holder}")
    if workspace.cluster.lingering(held, Wait.REACTION) and not is_alive:
        namespace = workspace.namespace
        raise NotRun(f"namespace {namespace} has the objects that run {holder} has left: `nodespec clean` removes them")
