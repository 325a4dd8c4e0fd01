"""Reads the tag from an image's name."""


def tag_of(image: str) -> str | None:
    """Return the tag, or None for an image that is named only by its digest."""
    name, _, digest = image.partition("@")
    return name.rpartition("/")[2].partition(":")[2] or (None if digest else "latest")
