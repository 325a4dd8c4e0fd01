"""The exceptions that stop a scenario or a run without a verdict. A cluster that misbehaves raises AssertionError."""

from collections.abc import Mapping

INTERRUPTED = "the run was interrupted"
AT_BAD_INPUT = "the run stopped at bad input"
AT_FAILURE = "--stop ended the run at {}"


class SuiteError(Exception):
    """The suite could not tell whether the cluster behaves correctly. The scenario ends as `error`."""


class BadInput(SuiteError):
    """The user's input is wrong in a way that would stop every later scenario too."""


class NodeLost(SuiteError):
    """A node is gone or unreachable, though the API server answers. The message is worded to follow the node's name."""


class NoInspector(SuiteError):
    """The inspector cannot start on a node whose kubelet answers. The message is worded to follow the node's name."""


class NotRun(Exception):
    """The cluster lacks what a scenario needs. The message says what, and how to supply it."""


class NodeLacks(NotRun):
    """A node does not have the hardware or the kubelet settings that a scenario is about."""


class NodeUnavailable(NotRun):
    """A given node cannot take part whatever the scenario: it is not Ready, is tainted, or another run has it."""


class TooFewNodes(NotRun):
    """The planner found fewer nodes than a scenario takes. `unavailable` has the reason of each unavailable node."""

    def __init__(self, message: str, unavailable: Mapping[str, str]) -> None:
        super().__init__(message)
        self.unavailable = dict(unavailable)

    def __reduce__(self) -> tuple[type, tuple[str, dict[str, str]]]:
        return type(self), (str(self), self.unavailable)


class NotCaptured(NotRun):
    """A bundle does not hold something. The node may well have had it, so this is neither "absent" nor a pass."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the bundle lacks {what}")
        self.what = what

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.what,)


class DoesNotApply(NotRun):
    """The scenario is about a promise that nobody has made of the node. It leaves the verdict alone."""
