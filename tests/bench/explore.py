"""The explorer's operations a minute, for the same trials with pods that wait and with pods that run"""

import time
from random import Random

from nodespec import behave_loader
from nodespec.explorer.coverage import Coverage
from nodespec.explorer.generation import Generator
from nodespec.explorer.machine import machine_of
from nodespec.explorer.trial import Configuration
from nodespec.explorer.trial_runner import Attempt
from support.catalog import load_settings
from support.engine.needs import OWN_SETTINGS
from support.engine.planner import Planner
from support.run.session import Session, open_run
from tests.bench.measuring import show
from tests.onlab import tools

TRIALS = 4


def rate(executor, trials, running):
    began, operations = time.monotonic(), 0
    for trial in trials:
        attempt = Attempt(executor, trial, running, lambda: True)
        attempt.perform()
        operations += attempt.operations
    return 60 * operations / (time.monotonic() - began)


def main(folder, args):
    """The trials have the lab's own settings and no restart, which would cost both sides the same."""
    behave_loader.load_steps(behave_loader.configure([]))
    with tools.lab("--nodes=1", "--without=nfd,local-path"):
        session = Session(open_run(load_settings({})))
        try:
            (candidate,) = Planner(session.run, [OWN_SETTINGS]).place().candidates
            generator = Generator(machine_of(candidate), Random(1), Coverage())
            trials = [generator.trial(Configuration(), running=False, restart=False) for _ in range(TRIALS)]
            waiting, running = (rate(session, trials, running) for running in (False, True))
        finally:
            session.clean_up()
    show("pods that wait", f"{waiting:.0f}")
    show("pods that run", f"{running:.1f}")
    show("ratio", f"{waiting / running:.1f}")
