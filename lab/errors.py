"""The lab's one exception."""


class LabError(Exception):
    """An expected failure, whose message is all that the user needs."""
