"""A behave formatter that does an exam entry's damage just before the entry's step."""

import os
import re
from contextlib import ExitStack

from behave.formatter.base import Formatter

from support.deadlines import Wait
from support.run.selection import identity
from tests.faults.exam import SABOTAGE
from tests.faults.exam_labs import EXAMPLE_SABOTAGE, LABS

SABOTEUR = ("-f", "tests.faults.saboteur:Saboteur", "-o", os.devnull, "-f", "plain")
ENTRIES = [*SABOTAGE, *(entry for lab in LABS for entry in lab.sabotage)]
# Damage does not heal, so once it is done there is no point in waiting out the usual deadlines.
IMPATIENCE = {Wait.RECONCILE: 2, Wait.REACTION: 12, Wait.PROVISIONING: 45, Wait.DELETION: 30, Wait.POD_START: 60}


class Saboteur(Formatter):
    def __init__(self, stream_opener, config):
        super().__init__(stream_opener, config)
        self._undo = ExitStack()

    def scenario(self, scenario):
        case = "/".join(identity(scenario))
        self._entry = next((entry for entry in (*ENTRIES, *EXAMPLE_SABOTAGE) if entry.case == case), None)
        self._steps = list(scenario.all_steps)

    def match(self, match):
        """behave calls this as each step starts."""
        step = self._steps.pop(0)
        if self._entry and re.search(self._entry.before, f"{step.keyword} {step.name}"):
            entry, self._entry = self._entry, None
            self._undo.enter_context(entry.damage(os.environ["SABOTAGED_NODE"]))
            for wait, seconds in IMPATIENCE.items():
                self._undo.callback(setattr, wait, "seconds", wait.seconds)
                wait.seconds = seconds

    def result(self, step):
        if step.status.has_failed() or not self._steps:
            self._undo.close()
