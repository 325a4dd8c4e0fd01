"""A server on loopback that has nodes and nothing else, and steps that need no more."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.standin.builders import STOCK_KUBELET, node

NODES = [node("one")]
REVIEWS = []  # The user that each SelfSubjectReview was answered with.
# These scenarios need nothing of a node, so they take the first without a plan.
STEPS = """\
import signal
from pathlib import Path

from support import progress
from support.run.session import Session
from support.engine.needs import Candidate
from support.engine.world import World
from support.vocabulary import then

World.prepare = lambda world: world.candidates.append(Candidate(world.run, world.run.targets[0], (), None))
clean_up = Session.clean_up


def announced(session):
    print("cleaning up", flush=True)
    clean_up(session)
    Path("cleaned").touch()


Session.clean_up = announced


@then("it waits")
def waits(context):
    progress.say("now waiting")
    while True:
        signal.pause()


@then("{number:d} is odd")
def is_odd(context, number):
    assert number % 2, "even"
"""
NUMBERS = """\
Feature: F
  Scenario: Plain
    Then 1 is odd
  @slow
  Scenario Outline: Number <n>
    Then <n> is odd
    Examples:
      | n |
      | 2 |
      | 3 |
"""
COMMANDS = ["behave", "nodespec run", "nodespec run --jobs=2"]


class OnlyNodes(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        items = NODES if path == "/api/v1/nodes" and "disposable" in self.path else []
        body = {"gitVersion": "v1.34.3"} if path == "/version" else {"metadata": {}, "items": items}
        if path.endswith("/configz"):
            body = {"kubeletconfig": STOCK_KUBELET}
        elif path == "/api/v1/nodes/" + (name := path.rpartition("/")[2]):
            body = next(each for each in NODES if each["metadata"]["name"] == name)
        self._answer(body)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.startswith("/apis/authentication.k8s.io/v1/selfsubjectreviews"):
            return self.send_error(501)
        REVIEWS.append(f"user-{len(REVIEWS)}")
        return self._answer({"status": {"userInfo": {"username": REVIEWS[-1]}}})

    def _answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


def kubeconfig_for(server):
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        "users": [{"name": "c", "user": {}}],
    }
    return json.dumps(config)


@pytest.fixture(autouse=True)
def cluster(tmp_path, environment, team):
    REVIEWS.clear()
    (team / "steps/own.py").write_text(STEPS)
    (team / "own.feature").write_text(NUMBERS)
    with ThreadingHTTPServer(("127.0.0.1", 0), OnlyNodes) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        (tmp_path / "kubeconfig").write_text(kubeconfig_for(server))
        yield
        server.shutdown()


def report(folder):
    return json.loads((folder / "reports/report.json").read_text())


def ran(folder):
    return [(each["name"], each["outcome"]) for each in report(folder)["scenarios"]]
