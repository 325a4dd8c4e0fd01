"""The numbers of a release, from the version of a program or the tag of an image."""

import re

Version = tuple[int, int, int]


def release_of(version: str | None) -> Version | None:
    """Return the three numbers that a version starts with, or None for one such as `latest`."""
    found = re.match(r"v?(\d+)\.(\d+)\.(\d+)", version or "")
    return (int(found[1]), int(found[2]), int(found[3])) if found else None


def parse_version(text: str) -> Version:
    """Return the numbers of a version. One that has none counts as older than every release."""
    return release_of(text) or (0, 0, 0)


def tag_of(image: str) -> str | None:
    """Return the tag, or None for an image that is named only by its digest."""
    name, _, digest = image.partition("@")
    return name.rpartition("/")[2].partition(":")[2] or (None if digest else "latest")
