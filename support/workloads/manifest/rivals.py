"""Finds objects of one name that two manifests of a scenario define differently."""

from collections.abc import Iterable

from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.rewrite import are_alike


def rival_objects(earlier: Iterable[Manifest], manifest: Manifest) -> str | None:
    """Describe an object of the manifest that an earlier one has too, with other contents. No value is quoted."""
    known = {str(written): (each.path, written) for each in earlier for written in each.supporting}
    for written in (each for each in manifest.supporting if str(each) in known):
        path, other = known[str(written)]
        if not are_alike(written, other):
            text = f"the {written} differs from that in {path}, and a scenario has one namespace. Rename one of them"
            return str(written.mistake(("metadata", "name"), text))
    return None
