"""The exceptions that stop a scenario or a run without a verdict. A cluster that misbehaves raises AssertionError."""

INTERRUPTED = "the run was interrupted"


class SuiteError(Exception):
    """The suite could not tell whether the cluster behaves correctly. The scenario ends as `error`."""


class BadInput(SuiteError):
    """The user's input is wrong in a way that would stop every later scenario too."""


class NodeLost(SuiteError):
    """A node is gone or unreachable, though the API server answers. The message is worded to follow the node's name."""


class NotRun(Exception):
    """The cluster lacks what a scenario needs. The message says what, and how to supply it."""


class NodeLacks(NotRun):
    """A node does not have the hardware or the kubelet settings that a scenario is about."""


class DoesNotApply(NotRun):
    """The scenario is about a promise that nobody has made of the node. It leaves the verdict alone."""
