"""The taint of a reconfigured node."""

from support.cluster.taints import is_reconfigured, set_taint
from support.kube.kinds import NODE
from tests.standin.builders import api_server, node, run_on


def test_a_taint_that_is_as_wanted_is_not_written():
    server = api_server(node("n1", disposable=True))
    cluster = run_on(server).cluster
    for tainted, writes in ((False, 0), (True, 1), (True, 1), (False, 2)):
        set_taint(cluster, NODE.manifest("n1"), tainted)
        assert (is_reconfigured(cluster.get(NODE, "n1")), len(server.writes)) == (tainted, writes)
