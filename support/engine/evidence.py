"""Evidence for a failure: manifests, events, logs and cgroups, collected before the scenario's objects are deleted."""

from collections.abc import Callable
from functools import partial

import yaml

from support import redaction
from support.cluster.api import ApiError, Cluster
from support.cluster.pods import containers_of, events_of
from support.engine.world import World
from support.kube.kinds import SECRET, Object, name_of

MOST_OBJECTS = 12


def collect(world: World) -> dict[str, str]:
    """Return the text of each attachment, by file name.

    An attachment that cannot be read holds the error instead, so that it never hides the scenario's own failure.
    """
    cluster = world.cluster
    attachments: dict[str, Callable[[], str]] = {}
    for obj in [obj for obj in world.made if obj["kind"] != SECRET.name][-MOST_OBJECTS:]:
        stem = f"{obj['kind'].lower()}-{name_of(obj)}"
        attachments[f"{stem}.yaml"] = partial(as_yaml, cluster, obj)
        attachments[f"{stem}.events.txt"] = partial(_events, cluster, obj)
        for container in containers_of(obj) if obj["kind"] == "Pod" else []:
            attachments[f"{stem}.{container['name']}.log"] = partial(cluster.logs, obj, container["name"])
    found = {}
    for name, read in (attachments | world.attachments).items():
        try:
            found[name] = read() if name.endswith(".yaml") else redaction.free_text(read(), cluster.secrets)
        except Exception as error:
            found[name] = f"Could not be collected: {error}"
            if isinstance(error, ApiError) and error.status == 0:
                break
    found |= {
        f"cgroups-{target.name}.txt": target.cpus.last_reading.dump
        for target in world.targets
        if target.cpus.last_reading
    }
    return {name: text for name, text in found.items() if text.strip()}


def as_yaml(cluster: Cluster, obj: Object) -> str:
    current = cluster.refresh(obj)
    current["metadata"].pop("managedFields", None)
    return yaml.safe_dump(redaction.api_object(current, cluster.secrets), sort_keys=False)


def _events(cluster: Cluster, obj: Object) -> str:
    return "\n".join(events_of(cluster, obj))
