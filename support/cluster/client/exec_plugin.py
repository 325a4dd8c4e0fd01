"""Runs the exec plugin that a kubeconfig names for its credentials."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any, Self

from pydantic import AwareDatetime, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from support.cluster.client.kubeconfig import ClusterEntry, Entry, ExecEntry, HeaderValue, Target, complaint
from support.errors import BadInput
from support.userfile import go_values

CLUSTER_EXTENSION = "client.authentication.k8s.io/exec"


class Status(Entry):
    """The `status` of an ExecCredential: a token, a client certificate with its key, or both."""

    model_config = ConfigDict(alias_generator=to_camel)

    token: HeaderValue = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: AwareDatetime | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.client_certificate_data) != bool(self.client_key_data):
            raise ValueError("it has only one of a certificate and its key")
        if not (self.token or self.client_key_data):
            raise ValueError("it has neither a token nor a certificate")
        return self


class ExecCredential(Entry):
    """The object that an exec plugin prints."""

    model_config = ConfigDict(alias_generator=to_camel)

    api_version: str
    status: Status


def run_plugin(target: Target) -> Status:
    """Run the exec plugin and return its credential. The plugin shares our standard error and has no deadline."""
    plugin, definition = target.user.exec, target.user_definition
    assert plugin and definition
    subject = f"the exec plugin {plugin.command} of context {target.context}"
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise BadInput(f"{subject} has `interactiveMode: Always`, and standard input is not a terminal")
    command = str(definition.file.parent / plugin.command) if os.sep in plugin.command else plugin.command
    variables = {variable.name: variable.value for variable in plugin.env}
    try:
        finished = subprocess.run(
            [command, *plugin.args],
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": _exec_info(plugin, target.cluster, interactive)},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
    except OSError as error:
        raise BadInput(f"cannot run {subject}: {error.strerror}\n{plugin.install_hint}".strip()) from None
    if finished.returncode:
        raise BadInput(f"{subject} failed with exit code {finished.returncode}")
    try:
        answer = ExecCredential.model_validate(go_values(Path(command), finished.stdout))
    except ValidationError as error:
        raise BadInput(f"{subject} printed no usable ExecCredential: {complaint(error)}") from None
    except BadInput:
        raise BadInput(f"{subject} printed no usable ExecCredential: its output is not JSON") from None
    if answer.api_version != plugin.api_version:
        raise BadInput(f"{subject} answered in {answer.api_version}, and the kubeconfig asks for {plugin.api_version}")
    return answer.status


def _exec_info(plugin: ExecEntry, cluster: ClusterEntry, interactive: bool) -> str:
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        facts = {
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": base64.b64encode(cluster.authorities() or b"").decode(),
            "proxy-url": cluster.proxy_url,
        }
        config = next((each.extension for each in cluster.extensions if each.name == CLUSTER_EXTENSION), None)
        spec["cluster"] = {key: value for key, value in facts.items() if value} | {"config": config}
    return json.dumps({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}, default=str)
