"""Finds the pod templates in an object of a custom kind, such as a LeaderWorkerSet or Volcano's Job."""

from collections.abc import Iterator
from typing import Any

from support.kube.kinds import POD, Object
from support.workloads.manifest.documents import Embedded, Written

Keys = tuple[str | int, ...]


def pods_in(written: Written) -> Iterator[Written]:
    """Yield a Pod for each whole pod template in the object's spec."""
    found = list(_templates(written.body.get("spec"), ("spec",)))
    for keys, template in found:
        metadata = template.get("metadata", {})
        body = {
            "apiVersion": POD.api_version,
            "kind": "Pod",
            "metadata": metadata | {"name": written.name} if isinstance(metadata, dict) else metadata,
            "spec": template["spec"],
        }
        title = f"{written} ({'.'.join(map(str, keys[1:]))})" if found[1:] else str(written)
        yield Embedded(body, written.document, (*written.keys, *keys), title)


def _templates(value: Any, keys: Keys) -> Iterator[tuple[Keys, Object]]:
    if str(keys[-1]).lower().endswith("template") and _is_whole(value):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _templates(item, (*keys, key))


def _is_whole(template: Any) -> bool:
    """Return whether a template describes a pod. Some only amend the containers that an operator adds."""
    match template:
        case {"spec": {"containers": [_, *_] as containers}}:
            return all(isinstance(each, dict) and "name" in each and "image" in each for each in containers)
    return False
