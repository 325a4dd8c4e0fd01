"""A run for the commands that only read nodes: it starts inspectors, and cleans up after them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from support import progress
from support.catalog import SUBJECTS
from support.cluster.api import Cluster
from support.cluster.workspace import Workspace
from support.engine.run import Run, Survey
from support.errors import BadInput
from support.kube.kinds import NODE, Object, name_of
from support.run.hooks import be_patient, handle_signals
from support.run.session import Session
from support.settings import NAME
from support.userfile import suggestion


def named_node(cluster: Cluster, name: str) -> Object:
    if re.fullmatch(NAME, name) and (node := cluster.get(NODE, name)):
        return node
    raise BadInput(f"there is no node {name!r}{suggestion(name, map(name_of, cluster.each(NODE)))}")


@contextmanager
def reading_run(workspace: Workspace, nodes: list[Object]) -> Iterator[Session]:
    """Yield a session on these nodes, none of them disposable. Its progress goes to standard error."""
    session = Session(Run(workspace, survey=Survey([(node, False) for node in nodes], list), subjects=SUBJECTS))
    with progress.on_stderr():
        workspace.cluster.announce()
        try:
            yield session
        finally:
            handle_signals(be_patient)
            session.clean_up()
