"""`nodespec run`: runs the selected scenarios, serially or in parallel, on a cluster or on the lab."""

import argparse
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from behave.__main__ import run_behave

from lab import session as lab_session
from nodespec import behave_loader, bundle_use, fingerprint, lab_use, serial
from nodespec.behave_loader import Config, Feature
from nodespec.in_cluster import submit
from nodespec.journal import Journal
from nodespec.parallel import coordinator
from nodespec.runner import Runner
from support import progress
from support.catalog import load_settings
from support.cpu.cpulist import counted
from support.engine.run import connect
from support.engine.survey import given_nodes
from support.errors import BadInput, SuiteError
from support.run.feature_file import FEATURES
from support.run.gate import gated
from support.run.hooks import is_summary
from support.run.launch import Invocation, program, rerun_options
from support.run.leftovers import clean, dead_runs
from support.run.selection import Scenario, select
from support.settings import CoreSettings

NODES_AT_A_TIME = 4  # For --each-node, unless --jobs says otherwise.


def main(args: argparse.Namespace) -> int:
    return run_with(behave_loader.configure(args.behave_arguments), args, Invocation())


def run_with(config: Config, args: argparse.Namespace, invocation: Invocation, is_shard: bool = False) -> int:
    if config.tags_help or config.lang_list or config.lang_help or "help" in (config.lang, *(config.format or [])):
        return int(run_behave(config))
    jobs = args.jobs or (NODES_AT_A_TIME if args.each_node else 1)
    side_by_side = (jobs > 1 or args.each_node) and not config.dry_run
    if side_by_side and (config.format or config.outfiles or config.junit):
        raise BadInput("behave's --format, --outfile and --junit need one process: leave out --jobs and --each-node")
    if args.resume and args.in_cluster:
        raise BadInput("--resume needs the journal on this machine. A run with --in-cluster goes on by itself")
    settings = lab_use.check(args, config.userdata, reports=not config.dry_run)
    if settings.bundle:
        _prepare_for_bundle(args, config)
    submit.check_options(args, config, settings)
    behave_loader.load_steps(config)
    features = behave_loader.read_features(config)
    selected = select(config, features)
    config.format = _formats(config)
    _check_outputs(config)
    command = [*program(), "run", *own_arguments(args), *rerun_options(config)]
    invocation = replace(invocation, rerun_command=command)
    if config.dry_run:
        return _dry_run(config, features, len(selected))
    with ExitStack() as stack:
        if args.lab:
            shaped = stack.enter_context(bundle_use.for_the_lab(args, settings))
            lab = lab_session.running(shaped, lab_use.unneeded(selected), lab_use.wants_devices(selected))
            os.environ.update(stack.enter_context(lab))
        if settings.owner and not (is_shard or settings.bundle):
            _clean_after_earlier_runs(settings)
        if any(output.name for output in config.outputs):  # behave empties them before the run has reached its nodes.
            workspace = connect(load_settings(config.userdata))
            given_nodes(workspace.cluster, workspace.settings)
        if args.in_cluster:
            return submit.run(args, config, selected, command, jobs)
        journal = _journal(args, load_settings(config.userdata), selected)
        if side_by_side:
            invocation = gated(invocation, load_settings(config.userdata), selected)
            return coordinator.run(config, args.behave_arguments, selected, jobs, args.each_node, journal, invocation)
        return serial.run(config, features, journal, invocation)


def _prepare_for_bundle(args: argparse.Namespace, config: Config) -> None:
    """Refuse the options that need a cluster. Of the suite's own features, only the audit's can judge a bundle."""
    for option in (name for name in ("in_cluster", "resume") if getattr(args, name)):
        raise BadInput(f"--{option.replace('_', '-')} is for a cluster: leave out either it or --from")
    if config.paths == [str(FEATURES)] and not (config.tags or config.name):
        config.paths = [str(FEATURES / "audit")]


def own_arguments(args: argparse.Namespace) -> list[str]:
    """Return the options that say where and how to run, for the command that runs the failures again."""
    words = ["--lab", *lab_use.arguments(args)] if args.lab else []
    if args.jobs:
        words.append(f"--jobs={'all' if args.jobs == sys.maxsize else args.jobs}")
    words += ["--each-node"] * args.each_node + ["--in-cluster"] * args.in_cluster
    return [*words, f"--shards={args.shards}"] if args.shards else words


def _journal(args: argparse.Namespace, settings: CoreSettings, selected: list[Scenario]) -> Journal:
    """Return the run's journal. To resume a run that was killed, clean up after it first."""
    command = fingerprint.of_command(selected, settings, args.each_node)
    journal = Journal(settings.reports, command, fingerprint.of_files(selected, settings))
    if args.resume:
        journal.resume()
    if journal.untidy and (problems := clean(connect(settings), after=journal.untidy)):
        raise SuiteError(f"cannot clean up after run {journal.untidy}: {'; '.join(problems)}")
    return journal


def _clean_after_earlier_runs(settings: CoreSettings) -> None:
    """Clean up after the owner's dead runs, since nobody watches a run that a CronJob starts."""
    workspace = connect(settings)
    for problem in clean(workspace) if dead_runs(workspace.cluster, workspace.owner) else []:
        progress.complain(problem)


def _dry_run(config: Config, features: list[Feature], count: int) -> int:
    """Do behave's dry run, and return the exit code.

    behave's summary is left out, because it counts a rule as failed if it has an outline that did not run.
    """
    config.reporters[:] = [reporter for reporter in config.reporters if not is_summary(reporter)]
    failed = Runner(config, features).run_model()
    if config.summary:
        progress.say(f"{counted(count, 'scenario')} selected, and none run")
    return int(failed)


def _formats(config: Config) -> list[str]:
    """Return the formatters to use. As in behave, the default one is added unless the command line names one."""
    formats = list(config.format or [])
    if len(formats) == len(config.defaults.get("format", [])):
        formats.append(config.default_format)
    if len(config.outputs) > len(formats):
        raise BadInput("each --outfile needs a --format")
    return formats


def _check_outputs(config: Config) -> None:
    """Check behave's output files now. behave would notice an unwritable one only during the run, or after it."""
    try:
        for path in (Path(output.name) for output in config.outputs if output.name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.open("a").close()
        if config.junit:
            Path(config.junit_directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot write to {error.filename}: {error.strerror}") from None
