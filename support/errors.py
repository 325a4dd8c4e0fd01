"""The ways in which the suite stops short. A cluster that misbehaves raises AssertionError instead."""


class SuiteError(Exception):
    """The suite could not find out. The scenario ends as `error`."""


class BadInput(SuiteError):
    """Something that the user gave is wrong, and no later scenario would fare better."""


class NodeLost(SuiteError):
    """The API server answers, and a node does not. The message reads as a sentence after the node's name."""


class NotRun(Exception):
    """The cluster lacks what a scenario needs. The message says what, and how to supply it."""
