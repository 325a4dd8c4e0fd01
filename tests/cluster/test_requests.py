"""What a request makes of its answer."""

import subprocess
import sys

import pytest

from support.cluster.api import ApiError
from support.errors import BadInput
from support.kube.kinds import NODE
from tests.cluster.clients import connect, run_in_pod
from tests.cluster.servers import as_json, refusal

HTML = {"Content-Type": "text/html; charset=utf-8"}
PAGE = b"<html>\n<body>Sign in</body>\n</html>"
PORTALS = [(200, HTML, PAGE), (403, HTML, PAGE), (404, HTML, PAGE), (302, {"Location": "/login?SECRET"}, b"")]
A_NODE = NODE.manifest("a", metadata={"uid": "1"})
ACTIONS = {
    "/api/v1/nodes/a": lambda cluster: cluster.delete(A_NODE),
    "/api/v1/nodes/b": lambda cluster: cluster.get(NODE, "b"),
    "/api/v1/nodes": lambda cluster: list(cluster.changes(NODE, None, {}, 1)),
    "/api/v1/namespaces/n/pods/p/exec": run_in_pod,
}


@pytest.fixture(autouse=True)
def configured(configure):
    configure()


@pytest.mark.parametrize("path", ["/version", "/api/v1/nodes"])
def test_a_login_portal_gets_one_message(path, api):
    api.answers[path] = PORTALS[0]
    command = [sys.executable, "-m", "nodespec", "doctor", "-Dnodes=all", "--tags=@CPU-03"]
    finished = subprocess.run(command, capture_output=True, text=True)
    (message,) = finished.stderr.splitlines()
    assert (finished.returncode, f"{api.url} answers with a web page" in message) == (2, True)


@pytest.mark.parametrize("answer", PORTALS, ids=lambda answer: str(answer[0]))
@pytest.mark.parametrize("path", ACTIONS)
def test_a_portal_in_the_middle_of_a_run_is_not_taken_for_the_cluster(path, answer, api):
    cluster = connect()
    api.answers[path] = answer
    with pytest.raises(BadInput, match="Is a login needed first") as refused:
        ACTIONS[path](cluster)
    assert "SECRET" not in str(refused.value)
    assert [request.path for request in api.seen] == ["/version", path]


def test_a_portal_that_keeps_refusing_the_token(api):
    api.answers["/api"] = (401, HTML, PAGE)
    with pytest.raises(BadInput, match="web page"):
        connect().call("GET", "/api", retry_seconds=0)


@pytest.mark.parametrize("content", [PAGE, b"[]", b"\xff\xfe\xfa"])
def test_an_answer_that_is_no_object(content, api):
    api.answers["/api"] = (200, {}, content)
    with pytest.raises(BadInput, match="not a Kubernetes API server"):
        connect().call("GET", "/api")


def test_a_gateways_error_page_is_an_outage(api):
    api.answers["/api"] = (502, HTML, PAGE)
    with pytest.raises(ApiError, match=r"^GET /api: HTTP 502, as a web page$"):
        connect().call("GET", "/api", retry_seconds=0)


def test_before_write_precedes_each_attempt_to_write_and_no_read(api):
    answers = [as_json({}), refusal(503, "busy")]
    api.answers["/api/v1/nodes/a"] = lambda _: answers.pop()
    cluster, seen_by_then = connect(), []
    cluster.before_write = lambda: seen_by_then.append(len(api.seen))
    cluster.patch(A_NODE, {})
    cluster.get(NODE, "b")
    assert seen_by_then == [1, 2]


def test_a_login_in_the_servers_url_is_not_kept(api, monkeypatch):
    monkeypatch.setenv("MASTER", api.url.replace("://", "://user:SECRET@"))
    assert connect().connection.server == api.url
