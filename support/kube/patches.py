"""The JSON merge patch."""

from support.kube.kinds import Object


def merge_patch(document: Object, changes: Object, keep_empty: bool = False) -> Object:
    """Return the document with the changes: maps merge by key, None removes a key, and anything else replaces.

    A map that this leaves empty is removed too, as /configz would not show it, unless `keep_empty`.
    """
    merged = dict(document)
    for key, value in changes.items():
        if isinstance(value, dict):
            value = merge_patch(merged[key] if isinstance(merged.get(key), dict) else {}, value, keep_empty)
        if value is None or (value == {} and not keep_empty):
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged
