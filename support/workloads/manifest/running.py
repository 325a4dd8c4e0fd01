"""Runs the pods of a user's manifest on a scenario's node."""

import re
from pathlib import Path

from support.cluster.api import ApiError
from support.cluster.pods import require_admission
from support.cpu.cpulist import counted
from support.engine.world import World
from support.errors import NotRun
from support.kube.kinds import Object, labels_of, name_of
from support.report.text import some_names
from support.workloads.manifest.contents import WORKLOADS, Manifest, read_manifest
from support.workloads.manifest.documents import Written
from support.workloads.manifest.lifetime import ManifestPods
from support.workloads.manifest.rewrite import pod_of, supporting_object
from support.workloads.outcomes import Outcomes


def run_manifest(world: World, path: Path, replicas: int = 1) -> None:
    """Create the file's objects and this many pods of each of its workloads, and assert that those run."""
    manifest = read_manifest(path)
    Outcomes.of(world).latest = ManifestPods.of(world).expect_running(manifest, create_pods(world, manifest, replicas))


def create_pods(world: World, manifest: Manifest, replicas: int = 1) -> list[tuple[Written, Object]]:
    """Create the file's objects, and return this many pods of each of its workloads."""
    workspace = world.workspace
    ManifestPods.of(world).excuse_nothing()
    workspace.open()
    _tell_what_differs(world, manifest, replicas)
    _create_supporting(world, manifest)
    pods = [
        (each, pod_of(workspace, manifest, each, world.target.name, ordinal))
        for each in manifest.workloads
        for ordinal in range(replicas)
    ]
    for written, pod in pods:
        try:
            require_admission(workspace, pod)
            _require_known_fields(world, pod)
        except ApiError as error:
            raise _explained(error, written, WORKLOADS[written.kind][1]) from None
    return [(written, world.create(pod, await_deletion=True)) for written, pod in pods]


def _create_supporting(world: World, manifest: Manifest) -> None:
    made = {f"{each['kind']} {name_of(each)}" for each in world.made}  # For an earlier node, or an earlier file.
    objects = [
        (each, supporting_object(each, world.workspace.namespace))
        for each in sorted(manifest.supporting, key=lambda each: each.kind == "RoleBinding")
        if str(each) not in made and str(each) != "ServiceAccount default"
    ]
    for written, obj in objects:
        try:
            _require_known_fields(world, obj)
            world.create(obj, await_deletion=True)
        except ApiError as error:
            raise _explained(error, written, ()) from None


def _require_known_fields(world: World, obj: Object) -> None:
    """Have the server refuse a field that it does not know, as kubectl does. It would otherwise drop the field."""
    metadata = obj["metadata"] | {"namespace": world.workspace.namespace}
    metadata["labels"] = labels_of(obj) | world.workspace.label
    world.cluster.create(obj | {"metadata": metadata}, dry_run=True, strict=True)


def _explained(error: ApiError, written: Written, under: tuple[str, ...]) -> Exception:
    """Return the server's refusal of an object as an error that points into the user's file."""
    if error.status == 403:
        return NotRun(str(written.mistake((), f"the run may not create the {written}: {error}")))
    if error.status not in (400, 422):
        return error
    field = re.search(r"is invalid: \[?([\w.\[\]/-]+):", str(error))
    keys = [int(key) if key.isdecimal() else key for key in re.findall(r"[^.\[\]]+", field[1])] if field else []
    return written.mistake((*under, *keys), f"the API server refuses the {written}: {error}")


def _tell_what_differs(world: World, manifest: Manifest, replicas: int) -> None:
    if skipped := [*map(str, manifest.others), *(f"the hook {each}" for each in manifest.hooks)]:
        world.leave_out(f"of {manifest.path}, not created: {some_names(skipped)}")
    for each in manifest.workloads:
        if (asked := each.body["spec"].get("replicas", replicas)) != replicas:
            world.note(f"{each} asks for {counted(asked, 'replica')} in all. Each node ran {replicas}.")
