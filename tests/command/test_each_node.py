"""An audit of each node, by real workers, against the API server's stand-in on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest

from support.kube.kinds import LEASE, NAMESPACE, NODE, POD, PRIORITY_CLASS
from tests.audit.nodes import Node
from tests.command.bare_cluster import kubeconfig_for, report
from tests.standin.live_nodes import named, server_of

NAMES = "abcd"
STEPS = f"""\
from tests.audit.nodes import Node
from tests.standin.live_nodes import named, read_from

read_from({{name: named(name, Node()) for name in {NAMES!r}}}, setattr)
"""
FEATURE = """\
Feature: Mine
  Scenario: Running pods
    Given the pods that already run with "app=du" in "default"
    Then no movable interrupt goes to the CPUs of each container
"""
GATE_STEPS = """\
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import then


@then("no given node is a", needs=EVERY_GIVEN_NODE)
def is_not_a(context):
    assert context.world.target.name != "a"
"""


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        path, _, text = self.path.partition("?")
        query = {name: int(value) if name == "limit" else value for name, value in parse_qsl(text)}
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        answer = self.server.api.send(self.command, path, query, body, "", 0)
        self.send_response(answer.status)
        self.end_headers()
        self.wfile.write(answer.read())

    do_GET = do_POST = do_PATCH = do_DELETE = relay

    def log_message(self, *arguments):
        pass


@pytest.fixture
def api(tmp_path, team):
    (team / "steps/nodes.py").write_text(STEPS)
    (team / "own.feature").write_text(FEATURE)
    nodes = {name: named(name, Node()) for name in NAMES}
    nodes["b"].du["metadata"]["labels"]["app"] = "du"
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.api = server_of(nodes)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        (tmp_path / "kubeconfig").write_text(kubeconfig_for(server))
        yield server.api
        server.shutdown()


def test_the_nodes_of_a_worker_share_one_run_which_leaves_nothing(api, nodespec, tmp_path):
    with (tmp_path / "mine/own.feature").open("a") as file:
        file.write("  Scenario: Audit\n    Given the nodes on which pinned pods already run\n")
        file.write("    Then no pinned container splits a core\n")
    done = nodespec("run", "--each-node", "--jobs=2", "-Dnodes=all", "mine")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [each["name"] for each in report(tmp_path)["views"]] == list(NAMES)
    made = [each.kind for each in api.writes if each.verb == "create"]
    assert (made.count(PRIORITY_CLASS), made.count(POD)) == (2, 4)
    assert (api.names(PRIORITY_CLASS), api.names(LEASE), api.names(NAMESPACE)) == ([], [], ["default"])
    lists = [each.query for each in api.requests if (each.verb, each.kind, each.namespace) == ("list", POD, "default")]
    assert lists and all("spec.nodeName=" in each.get("fieldSelector", "") for each in lists)


def test_pods_on_none_of_the_given_nodes_do_not_pass(api, nodespec, tmp_path):
    done = nodespec("run", "--each-node", "--jobs=1", "-Dnodes=all", "-Dnode_names=a,c", "mine")
    assert (done.returncode, report(tmp_path)["verdict"]) == (1, "fail")


@pytest.mark.parametrize("arguments", [[], ["--each-node", "--jobs=1"]])
def test_a_gate_is_set_once_for_each_node(api, nodespec, team, arguments):
    (team / "steps/gate.py").write_text(GATE_STEPS)
    (team / "own.feature").write_text("Feature: Mine\n  Scenario: No a\n    Then no given node is a\n")
    settings = "-Dnodes=all", "-Dnode_names=a,b", "-Dgate=example.com/Accepted"
    done = nodespec("run", *arguments, *settings, "mine")
    assert done.returncode == 1 and "-D gate_dry_run=yes" in done.stdout, done.stdout + done.stderr
    assert nodespec("clean", *settings).returncode == 0
    written = [(it.name, it.body["status"]["conditions"][-1]["status"]) for it in api.writes if it.kind == NODE]
    assert written == [("a", "False"), ("b", "True")]
