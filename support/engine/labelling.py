"""Marks the scenarios that test a controller which labels nodes."""

from support.engine.needs import Need


class AboutLabelling(Need):
    """The base of their needs. An event that takes a node's labels must leave it to that controller to restore them."""
