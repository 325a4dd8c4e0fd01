"""`nodespec explore`: generates scenarios, and writes out those that show a fault."""

import argparse
import math
import os
import secrets
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from lab import catalog
from lab import session as lab_session
from lab.errors import LabError
from lab.options import REGULAR
from lab.state import State
from nodespec import behave_loader, lab_use
from nodespec.explorer.discovery import Exploration
from nodespec.explorer.explorer import Explorer
from nodespec.explorer.output import has_results, prepare, save
from nodespec.explorer.search import Search
from support import progress
from support.catalog import known_faults
from support.cpu.cpulist import counted
from support.errors import BadInput, NotRun, SuiteError
from support.run.hooks import be_patient, handle_signals, interrupt_once
from support.run.launch import check_input
from support.run.session import Session, open_run

MINUTES_FOR_A_SHAPE = 30
HARDWARE = (*REGULAR, "like", "offline_cpus", "cpuless_numa_nodes", "numa_distances", "pci_devices", "hugepages")


def main(args: argparse.Namespace) -> int:
    config = behave_loader.configure(args.behave_arguments)
    settings = lab_use.check(args, config.userdata, reports=False)
    if settings.keep_failed:
        raise BadInput("keep_failed would stop the exploration at its first finding: leave it out")
    behave_loader.load_steps(config)
    report = Exploration(seed=secrets.randbelow(1_000_000) if args.seed is None else args.seed)
    search = Search(report, known_faults(), partial(save, report, settings.reports))
    prepare(settings.reports)
    try:
        if args.lab:
            for shaped, minutes in _labs(args, report.seed):
                with lab_session.running(shaped, catalog.OPTIONAL, wants_devices=True) as variables:
                    os.environ.update(variables)
                    _explore(search, config.userdata, minutes, lab_use.arguments(shaped))
        else:
            _explore(search, config.userdata, args.minutes, None)
    except KeyboardInterrupt:
        progress.say("Interrupted")
    except LabError as error:
        if not report.operations:
            raise
        report.problems.append(str(error))  # What the earlier shapes have shown still counts.
    search.update()
    if has_results(report):
        _conclude(report, settings.reports)
    else:
        progress.say("\n".join(["\nNothing was explored, and no file has changed", *report.not_run]))
    for problem in dict.fromkeys(report.problems):
        progress.complain(problem)
    return report.exit_code


def _labs(args: argparse.Namespace, seed: int) -> Iterator[tuple[argparse.Namespace, float]]:
    """Yield the options of each lab with its minutes. The first is as the user gave it, and so is a lab that is up."""
    if State().is_alive():
        yield args, args.minutes
        return
    shapes = 1 if any(getattr(args, name) for name in HARDWARE) else math.ceil(args.minutes / MINUTES_FOR_A_SHAPE)
    random = Random(seed)
    for number in range(shapes):
        changes = {"nodes": args.nodes or 1} | (draw_shape(random) if number else {})
        yield argparse.Namespace(**vars(args) | changes), args.minutes / shapes


def draw_shape(random: Random) -> dict[str, int | str]:
    """Return the lab's hardware options for a machine of at most 16 CPUs."""
    sockets, cores, threads = random.choice(
        [(1, 6, 2), (1, 8, 2), (2, 4, 2), (2, 4, 2), (2, 3, 2), (2, 6, 1), (2, 2, 4)]
    )
    shape: dict[str, int | str] = {"sockets": sockets, "cores": cores, "threads": threads}
    oddities: list[dict[str, int | str]] = [{"offline_cpus": str(random.randrange(1, sockets * cores * threads))}]
    if threads > 1:
        oddities += [{"siblings": "split"}, {"small_cores": cores // 2}]
    if cores % 2 == 0:
        oddities += [{"numa_nodes": 2 * sockets}, {"l3_caches": 2}]
    return shape | random.choice(oddities)


def _explore(search: Search, userdata: dict[str, str], minutes: float, lab: list[str] | None) -> None:
    session = Session(open_run(check_input(userdata, reports=False)))
    handle_signals(interrupt_once)
    try:
        deadline = time.monotonic() + 60 * minutes
        Explorer(search, session, lambda: time.monotonic() < deadline, lab).explore()
    except (NotRun, SuiteError) as error:
        search.report.problems.append(str(error))
    finally:
        handle_signals(be_patient)
        session.clean_up()
        search.report.problems += session.problems
        handle_signals(interrupt_once)


def _conclude(report: Exploration, folder: Path) -> None:
    pairs = f"{report.covered} of {report.covered + len(report.uncovered)} pairs of traits"
    progress.say(f"\n{counted(report.operations, 'operation')} in {counted(report.trials, 'trial')} covered {pairs}")
    predictions = report.predictions
    progress.say(
        f"The model of `nodespec fit` predicted {predictions.right} of {counted(predictions.total, 'admission')}, "
        f"was wrong about {len(predictions.wrong)}, and did not know {sum(predictions.unknown.values())}"
    )
    for each in report.found:
        progress.say(f"\n{'Known' if each.known else 'NOT KNOWN'}, after {each.operations} operations: {each.title}")
        progress.say(f"  {folder / 'found' / each.name}.feature")
    left = {"failure": len(report.unconfirmed), "trial": sum(report.not_run.values())}
    progress.say(
        f"\n{counted(len(report.found), 'fault')} found. {counted(left['failure'], 'failure')} not confirmed, "
        f"{counted(left['trial'], 'trial')} not run: see {folder / 'explore.json'}"
    )
