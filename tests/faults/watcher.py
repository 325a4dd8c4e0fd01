"""What `nodespec show` does, again and again with one inspector, which takes a third of the time."""

from contextlib import contextmanager
from dataclasses import replace

from nodespec.read_only_session import named_node, reading_run
from support.engine.needs import Audit
from support.engine.planner import Planner
from support.engine.run import connect
from support.run.launch import check_input
from support.subjects.audit.reader import SAMPLE_SECONDS, Reader
from tests.faults.causes import NODE


@contextmanager
def watching():
    """Yields a function that takes a reading with a sample, about the node or one pod of it."""
    workspace = connect(check_input({}, reports=False))
    with reading_run(workspace, [named_node(workspace.cluster, NODE)]) as session:
        Planner(session.run, [Audit()]).place(session.run.targets)

        def read(pod=None):
            (reading,) = Reader(session.run).sample(session.run.targets, SAMPLE_SECONDS)
            uids = {each["metadata"]["name"]: uid for uid, each in reading.pods_by_uid.items()}
            return replace(reading, only_pod=pod and uids[pod])

        yield read
