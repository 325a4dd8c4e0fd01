"""Credentials and transport. The only module that imports the Kubernetes client, and it does so late."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import urllib3
import yaml

from support.errors import BadInput
from support.userfile import suggestion

if TYPE_CHECKING:
    from kubernetes.client import Configuration
    from kubernetes.stream.ws_client import WSClient


class Connection:
    """The cluster that kubectl would use."""

    def __init__(self, context: str | None) -> None:
        from kubernetes.client import ApiClient, Configuration

        logging.getLogger("urllib3").setLevel(logging.ERROR)
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        self._configuration = Configuration()
        self.context = _load_credentials(self._configuration, context)
        self._configuration.host = os.environ.get("MASTER") or self._configuration.host
        self._configuration.retries = False
        self.server = str(self._configuration.host).rstrip("/")
        try:
            self._client = ApiClient(self._configuration)
        except (OSError, ValueError) as error:
            raise BadInput(f"the credentials of context {self.context} are unusable: {error}") from None

    def send(
        self, method: str, path: str, query: dict[str, Any], body: Any, content_type: str, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        """One request, with the answer still unread."""
        from kubernetes.client.exceptions import ApiException

        headers = self._headers() | {"Content-Type": content_type}
        timeouts = (min(timeout, 10), timeout)
        try:
            answer = self._client.call_api(method, self._url(path, query), headers, body, None, timeouts)
        except ApiException as error:  # This is how the client reports a TLS failure.
            raise ConnectionError(" ".join(str(error.reason).split())) from None
        response: urllib3.BaseHTTPResponse = answer.response
        return response

    def stream(self, path: str, query: dict[str, Any], timeout: float) -> "WSClient":
        import websocket
        from kubernetes.stream.ws_client import WSClient

        websocket.setdefaulttimeout(timeout)
        url = "ws" + self._url(path, query).removeprefix("http")
        return WSClient(self._configuration, url, self._headers(), capture_all=False, binary=True)

    def _url(self, path: str, query: dict[str, Any]) -> str:
        given = {name: value for name, value in query.items() if value is not None}
        return f"{self.server}{path}?{urlencode(given, doseq=True)}"

    def _headers(self) -> dict[str, str]:
        """Asked for anew with each request, which is when the client renews a token that has expired."""
        tokens: Any = self._configuration.auth_settings()
        return {"User-Agent": "nodespec"} | {token["key"]: token["value"] for token in tokens.values()}


def _load_credentials(configuration: "Configuration", context: str | None) -> str:
    from kubernetes import config

    files = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
    try:
        if any(Path(file).expanduser().is_file() for file in files.split(os.pathsep)):
            return _load_kubeconfig(configuration, files, context)
        if "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(configuration)
            return "in-cluster"
    except yaml.YAMLError:
        # The parser's own message quotes the file, and so might quote a key.
        raise BadInput(f"the kubeconfig {files} is not valid YAML") from None
    except (config.ConfigException, OSError, ValueError, TypeError, AttributeError) as error:
        raise BadInput(f"cannot use the kubeconfig {files}: {error}") from None
    if "MASTER" in os.environ:
        return "MASTER"
    raise BadInput(
        f"there is no kubeconfig at {files}. Set KUBECONFIG to that of your cluster, "
        "or use the lab: `nodespec run --lab`"
    )


def _load_kubeconfig(configuration: "Configuration", files: str, context: str | None) -> str:
    from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

    merged = KubeConfigMerger(files).config
    names = [entry["name"] for entry in (merged.safe_get("contexts") or [])] if merged else []
    wanted = context or (merged.safe_get("current-context") if merged else None)
    if not wanted:
        raise BadInput(f"the kubeconfig {files} has no current context: name one with -D context=NAME")
    if wanted not in names:
        raise BadInput(f"the kubeconfig {files} has no context {wanted}{suggestion(wanted, names)}")
    KubeConfigLoader(merged, active_context=wanted, config_base_path=None).load_and_set(configuration)
    return str(wanted)
