import pytest
from urllib3.util import parse_url

from support.cluster.client.proxies import address, proxy_for
from support.errors import BadInput
from tests.cluster.clients import connect, run_in_pod
from tests.cluster.servers import HttpProxy, SocksProxy

# Linux leads it to loopback, and yet kubectl does not exempt it from the environment's proxy, as it does 127.0.0.1.
THIS_HOST = "0.0.0.0"


@pytest.mark.parametrize(("login", "decoded"), [("", ""), ("me:p%40ss%3A@", "me:p@ss:")])
@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_proxy_url(scheme, login, decoded, api, serve, configure, agreed_identity, monkeypatch):
    proxy = serve(SocksProxy if scheme == "socks5" else HttpProxy, tls=scheme == "https")
    url = f"{scheme}://{login}127.0.0.1:{proxy.port}"
    configure({"token": "t", "as": "me"}, {"server": f"https://localhost:{api.port}", "proxy-url": url})
    monkeypatch.setenv("NO_PROXY", "*")
    assert agreed_identity() == {"authorization": ["Bearer t"], "impersonate-user": ["me"]}
    assert proxy.seen == [("localhost", decoded)] * 3


@pytest.mark.parametrize(
    ("host", "variables", "proxied"),
    [
        (THIS_HOST, {"HTTPS_PROXY": "http://{proxy}"}, True),
        (THIS_HOST, {"https_proxy": "{proxy}"}, True),
        (THIS_HOST, {"HTTPS_PROXY": "{proxy}", "https_proxy": "{api}"}, True),
        (THIS_HOST, {"HTTP_PROXY": "{proxy}", "ALL_PROXY": "http://{proxy}"}, False),
        (THIS_HOST, {"HTTPS_PROXY": "{proxy}", "NO_PROXY": "a.test, {api}"}, False),
        (THIS_HOST, {"HTTPS_PROXY": "{proxy}", "NO_PROXY": f"{THIS_HOST}:1"}, True),
        (THIS_HOST, {"HTTPS_PROXY": "{proxy}", "no_proxy": f"{THIS_HOST}/8"}, False),
        ("127.0.0.1", {"HTTPS_PROXY": "{proxy}"}, False),
        ("localhost", {"HTTPS_PROXY": "{proxy}"}, False),
    ],
)
def test_the_environments_proxy(host, variables, proxied, api, serve, configure, kubectl, monkeypatch):
    proxy = serve(HttpProxy, tls=False)
    configure(cluster={"server": f"https://{host}:{api.port}"})
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(proxy=f"127.0.0.1:{proxy.port}", api=f"{host}:{api.port}"))
    kubectl()
    assert len(proxy.seen) == proxied
    run_in_pod(connect())
    assert len(proxy.seen) == 3 * proxied


@pytest.mark.parametrize(
    ("server", "entry", "exempt"),
    [
        ("api.corp.test:6443", "corp.test", True),
        ("api.corp.test:6443", "CORP.test:6443", True),
        ("api.corp.test:6443", "corp.test:443", False),
        ("api.corp.test", "api.corp.test:443", True),
        ("api.corp.test", "*.corp.test", True),
        ("corp.test", ".corp.test", False),
        ("mycorp.test", "corp.test", False),
        ("corp.test", "10.0.0.0/8,,", False),
        ("[2001:db8::1]:6443", "2001:db8::1", True),
        ("[2001:db8::1]:6443", "2001:db8::/32", True),
        ("[2001:db8::1]:6443", "[2001:db8::1]:6443", True),
        ("[2001:db8::1]:6443", "[2001:db8::1]:443", False),
    ],
)
def test_no_proxy(server, entry, exempt, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", entry)
    assert proxy_for(address(f"https://{server}", "server")) == (None if exempt else parse_url("http://127.0.0.1:3128"))


@pytest.mark.parametrize("url", ["ftp://me:SECRET@127.0.0.1", "http://me:SECRET@127.0.0.1:port"])
def test_a_proxy_url_that_is_none(url, configure):
    configure(cluster={"proxy-url": url})
    with pytest.raises(BadInput, match="proxy-url is not a URL") as refused:
        connect()
    assert "SECRET" not in str(refused.value)
