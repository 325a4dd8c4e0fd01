"""A run takes the cluster and the identity that kubectl takes."""

import json

import pytest
import yaml

from support.errors import BadInput
from tests.cluster.clients import connect, encoded, kubeconfig, write


@pytest.fixture
def listing(monkeypatch, tmp_path):
    def set_kubeconfig(*contents):
        paths = [tmp_path / str(number) / "config" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            if content is not None:
                write(path, content)
        monkeypatch.setenv("KUBECONFIG", ":".join(map(str, paths)))
        return paths

    return set_kubeconfig


@pytest.mark.parametrize("before", [None, b"", b"# nothing yet\n", {"current-context": ""}, {"contexts": None}])
def test_the_first_current_context_wins(before, api, serve, trusting, listing, agreed_identity):
    prod = serve()
    staging = kubeconfig(trusting(api), {"token": "staging"}, "staging")
    listing(before, staging, kubeconfig(trusting(prod), {"token": "prod"}, "prod"), before)
    assert agreed_identity() == {"authorization": ["Bearer staging"]}
    assert not prod.seen


def test_the_first_entry_of_a_name_wins_whole(api, serve, trusting, listing, agreed_identity):
    later = kubeconfig(trusting(serve()), {"token": "later", "as": "admin"})
    listing(kubeconfig(trusting(api), {"token": "first"}, current=False), later)
    assert agreed_identity() == {"authorization": ["Bearer first"]}


def test_a_named_context_beats_the_current_one(api, serve, trusting, listing):
    listing(kubeconfig(trusting(serve()), {"token": "a"}, "a"), kubeconfig(trusting(api), {"token": "b"}, "b"))
    assert connect("b").connection.server == api.url
    assert api.seen[0].identity == {"authorization": ["Bearer b"]}


def test_a_path_is_relative_to_the_file_that_has_it(api, authority, listing, agreed_identity):
    user = {"client-certificate": "me.crt", "client-key": "me.key", "tokenFile": "token"}
    whole = kubeconfig({"server": api.url, "certificate-authority": "ca.crt"}, user)
    first, second = listing(whole | {"users": []}, {"users": whole["users"]})
    me = authority.client("me")
    write(first.with_name("ca.crt"), authority.certificate.encode())
    for name, text in {"me.crt": me.certificate, "me.key": me.key, "token": "filed\n"}.items():
        write(second.with_name(name), text.encode())
    assert agreed_identity() == {"authorization": ["Bearer filed"], "certificate": "me"}


@pytest.mark.parametrize(
    "saved",
    [
        lambda config: json.dumps(config, indent="\t").encode(),
        lambda config: yaml.safe_dump(config).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda config: yaml.safe_dump(config).encode("utf-16"),
    ],
    ids=["JSON with tabs", "BOM and CRLF", "UTF-16"],
)
def test_a_file_as_editors_save_it(saved, api, trusting, listing, agreed_identity):
    listing(saved(kubeconfig(trusting(api), {"token": "t"})))
    assert agreed_identity() == {"authorization": ["Bearer t"]}


def test_impersonation(configure, agreed_identity):
    extra = {"example.com/project": ["a", "b"], "100%": ["c"]}
    configure({"token": "t", "as": "zoë", "as-uid": "7", "as-groups": ["dev", "a, b"], "as-user-extra": extra})
    assert agreed_identity() == {
        "authorization": ["Bearer t"],
        "impersonate-user": ["zoë".encode().decode("latin-1")],
        "impersonate-uid": ["7"],
        "impersonate-group": ["dev", "a, b"],
        "impersonate-extra-example.com%2fproject": ["a", "b"],
        "impersonate-extra-100%25": ["c"],
    }


def test_a_password(configure, agreed_identity):
    configure({"username": "me", "password": "pä:ss"})
    assert agreed_identity() == {"authorization": [f"Basic {encoded('me:pä:ss')}"]}


def test_a_token_file_beats_a_token(configure, agreed_identity):
    write(configure({"token": "stale", "tokenFile": "token"}).with_name("token"), b"rotated")
    assert agreed_identity() == {"authorization": ["Bearer rotated"]}


def test_a_server_without_tls_gets_no_credentials(serve, configure, kubectl):
    plain = serve(tls=False)
    configure({"token": "t", "as": "me"}, {"server": plain.url})
    kubectl()
    connect()
    assert [request.identity for request in plain.seen] == [{"impersonate-user": ["me"]}] * 2


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"users": [{"name": "test", "user": {"token": "SECRET", "as-groups": ["a"]}}]}, "need `as`"),
        ({"users": [{"name": "test", "user": {"token": "SECRET", "username": "a"}}]}, "both a token and a username"),
        ({"users": [{"name": "test", "user": {"token": "SECRET\nX: y"}}]}, "token: it has a line break"),
        ({"users": [{"name": "test", "user": {"token": ["SECRET"]}}]}, "user test: token: "),
        ({"users": [{"name": "test", "user": {"tokenFile": "none"}}]}, "kube/none"),
        ({"users": [{"name": "test", "user": {"auth-provider": {"name": "azure"}}}]}, "exec plugin"),
        ({"users": [{"name": "test", "user": {"token": "SECRET"}}] * 2}, "has user test twice"),
        ({"users": [{"name": "tset", "user": {"token": "SECRET"}}]}, "no user test; did you mean tset?"),
        ({"users": "SECRET"}, "users: "),
        ({"clusters": []}, "has no cluster test"),
        ({"current-context": "tst"}, "did you mean test?"),
    ],
)
def test_what_kubectl_refuses_is_refused(change, expected, api, trusting, tmp_path, kubectl):
    write(tmp_path / "kube/config", kubeconfig(trusting(api), {}) | change)
    kubectl(succeeds=False)
    with pytest.raises(BadInput) as refused:
        connect()
    assert expected in str(refused.value)
    assert "SECRET" not in str(refused.value)
    assert not api.seen


def test_broken_yaml_is_named_by_file_and_line(listing):
    _, broken = listing(b"", b"users:\n- token: SECRET: x\n")
    cause = "mapping values are not allowed in this context"
    with pytest.raises(BadInput) as refused:
        connect()
    assert str(refused.value) == f"cannot use the kubeconfig {broken}:2: not valid YAML: {cause}"


def test_a_pod_uses_its_service_account_unless_a_context_is_named(api, authority, monkeypatch, tmp_path):
    monkeypatch.setattr("support.cluster.client.kubeconfig.SERVICE_ACCOUNT_FOLDER", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(api.port))
    write(tmp_path / "ca.crt", authority.certificate.encode())
    write(tmp_path / "token", b"mounted")
    with pytest.raises(BadInput, match="no context staging"):
        connect("staging")
    assert connect().connection.context == "in-cluster"
    assert [request.identity for request in api.seen] == [{"authorization": ["Bearer mounted"]}]


def test_master_replaces_only_the_server(serve, configure, monkeypatch):
    configure()
    other = serve()
    monkeypatch.setenv("MASTER", f"{other.url}/")
    assert connect().connection.server == other.url
    assert other.seen[0].identity == {"authorization": ["Bearer t"]}
