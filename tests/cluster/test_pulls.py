"""A node that cannot pull an image costs only that node, unless no node can."""

import pytest

from nodespec.parallel.job_queues import EachNode
from nodespec.parallel.messages import Ended
from nodespec.parallel.worker_pool import WorkerPool
from support.cluster.pulls import MOST_NODES, Pulls, bad_input_of
from support.engine.needs import EVERY_NODE, Condition
from support.engine.planner import Planner
from support.errors import BadInput
from support.kube.kinds import POD, SCC
from support.report.model import Result
from support.run.session import Session
from tests.command.work import job
from tests.standin.builders import api_server, node, run_on

INSPECTED = [EVERY_NODE, Condition("", lambda candidate: bool(candidate.target.inspector))]
NAMES = [f"n{number:02}" for number in range(20)]


def fleet(names, offline):
    """A run on nodes of which those that are `offline` can pull nothing."""
    server = api_server(*map(node, names))
    server.kinds.remove(SCC)

    def start(request):
        if (request.verb, request.kind) == ("create", POD):
            status = {"name": "inspector", "state": {"running": {}}, "imageID": "busybox@sha256:1"}
            request.body["status"] = {"phase": "Running", "containerStatuses": [status]}
            if request.body["spec"]["nodeName"] in offline:
                status |= {"state": {"waiting": {"reason": "ErrImagePull", "message": "no route"}}, "imageID": ""}
                request.body["status"]["phase"] = "Pending"

    server.hooks.append(start)
    return run_on(server)


@pytest.mark.parametrize("offline", [["n00"], ["n09"], NAMES[1:]])
def test_the_other_nodes_take_part(offline):
    run = fleet(NAMES, offline)
    placement = Planner(run, INSPECTED).place()
    assert len(placement.candidates) == len(NAMES) - len(offline)
    assert list(placement.unavailable) == offline
    assert f"node {offline[0]} cannot pull {run.settings.image}: no route" in placement.unavailable[offline[0]]
    session = Session(run)
    session.clean_up()
    assert session.bad_input is None


@pytest.mark.parametrize(("names", "tried"), [(NAMES[:1], 1), (NAMES[:2], 2), (NAMES, MOST_NODES)])
def test_an_image_that_no_node_can_pull_is_bad_input_after_a_few(names, tried):
    run = fleet(names, offline=names)
    with pytest.raises(BadInput, match=r"^no node has pulled .*: node n00 cannot pull"):
        Planner(run, INSPECTED).place()
    assert list(run.workspace.pulls.failures[run.settings.image]) == names[:tried]


def test_an_image_that_no_node_has_pulled_by_the_end_is_bad_input():
    session = Session(fleet(NAMES, offline=[]))
    session.run.workspace.pulls.fail("app:1", "n00", "node n00 cannot pull app:1")
    session.clean_up()
    assert session.bad_input == "no node has pulled app:1: node n00 cannot pull app:1"


def test_what_one_part_of_a_run_has_pulled_is_no_bad_input_of_another():
    unpulled = Pulls(failures={"app:1": {"a": "no route"}}).unpulled()
    assert bad_input_of([None, unpulled], {"app", "app:12"}) == unpulled
    assert bad_input_of([unpulled, "a typo"], {"app:1"}) == "a typo"


class Collector(list):
    def add(self, result, node):
        self.append(node)


@pytest.mark.parametrize(("pulled", "stops"), [({}, True), ({"app:1": "sha256:1"}, False)])
def test_a_parallel_run_stops_only_if_none_of_its_workers_has_pulled_the_image(pulled, stops):
    pool, queue = WorkerPool(fleet(NAMES, []), [], Collector(), False), EachNode([job()], NAMES)
    failed = [Pulls(failures={"app:1": {name: "no route"}}) for name in NAMES[1 : MOST_NODES + 1]]
    for name, pulls in zip(NAMES, [Pulls(digests=pulled), *failed], strict=False):
        assert not pool.stopped
        queue.take(name, None)
        pool._record(Ended(Result(id="X", case="1", name="x", outcome="error", steps=[]), None, pulls), name, queue)
    assert bool(pool.stopped) == stops
