"""A run for the commands that only read nodes: it starts inspectors, and cleans up after them."""

import argparse
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from pydantic import BaseModel

from nodespec import behave_loader
from support import progress
from support.bundles.damage import refusing_damage
from support.bundles.side_by_side import side_by_side
from support.catalog import SUBJECTS
from support.cluster.api import Cluster
from support.cluster.workspace import Workspace
from support.engine.planner import Planner
from support.engine.run import Run, Survey
from support.engine.survey import given_nodes
from support.errors import BadInput, NotRun, SuiteError
from support.kube.kinds import NODE, Object, name_of
from support.node.target import TargetNode
from support.run.hooks import SIGNALS, be_patient, handle_signals
from support.run.launch import check_input
from support.run.session import Session
from support.settings import NAME, CoreSettings
from support.subjects.audit.reader import MOST_SECONDS, SAMPLE_SECONDS
from support.subjects.pools.needs import OwnConfiguration
from support.userfile import suggestion

T = TypeVar("T")
Unread = NotRun | SuiteError


def settings_of(args: argparse.Namespace) -> CoreSettings:
    return check_input(behave_loader.userdata(args.behave_arguments), reports=False)


def named_node(cluster: Cluster, name: str) -> Object:
    if re.fullmatch(NAME, name) and (node := cluster.get(NODE, name)):
        return node
    raise BadInput(f"there is no node {name!r}{suggestion(name, map(name_of, cluster.each(NODE)))}")


def named_nodes(workspace: Workspace, names: Iterable[str]) -> list[Object]:
    """Return the nodes with these names, or else those that the settings give."""
    named = [named_node(workspace.cluster, name) for name in dict.fromkeys(names)]
    return named or [node for node, _ in given_nodes(workspace.cluster, workspace.settings)]


def sample_seconds(args: argparse.Namespace) -> float:
    if args.seconds is not None and not 1 <= args.seconds <= MOST_SECONDS:
        raise BadInput(f"--seconds takes 1 to {MOST_SECONDS} (found {args.seconds:g})")
    return float(args.seconds or SAMPLE_SECONDS)


@contextmanager
def reading_run(workspace: Workspace, nodes: list[Object]) -> Iterator[Session]:
    """Yield a session on these nodes, none of them disposable. Its progress goes to standard error."""
    session = Session(Run(workspace, survey=Survey([(node, False) for node in nodes], list), subjects=SUBJECTS))
    with progress.on_stderr():
        workspace.cluster.announce()
        try:
            yield session
        finally:
            handlers = {number: signal.getsignal(number) for number in SIGNALS}
            handle_signals(be_patient)
            session.clean_up(awaits_namespace=False)  # That would take as long as all the rest.
            for number, handler in handlers.items():
                signal.signal(number, handler)


def as_it_is(run: Run, target: TargetNode) -> TargetNode:
    """Return the node once the planner has taken it with its own configuration. Raises NotRun if it cannot."""
    (candidate,) = Planner(run, [OwnConfiguration()]).place([target]).candidates
    return candidate.target


def examined(run: Run, examine: Callable[[TargetNode], T]) -> Iterator[tuple[TargetNode, T | Unread]]:
    """Yield each node with what `examine` returns for it, or with why it could not be read.

    For a bundle, `examine` may run in another process.
    """

    def attempt(target: TargetNode) -> T | Unread:
        try:
            with refusing_damage() if run.settings.bundle else nullcontext():
                found = examine(target)
            if not run.settings.bundle:
                target.dismiss_inspector()
        except BadInput:
            raise
        except (NotRun, SuiteError) as error:
            return error
        return found

    results = side_by_side(attempt, run.targets) if run.settings.bundle else map(attempt, run.targets)
    return zip(run.targets, results, strict=True)


def conclude(args: argparse.Namespace, answer: BaseModel, problems: Iterable[str]) -> None:
    if args.output == "json":
        print(answer.model_dump_json(indent=2, ensure_ascii=True))
    for problem in problems:
        progress.complain(problem)
