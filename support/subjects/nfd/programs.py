"""The pods of NFD's programs, each with a service account that has only the permissions it needs."""

import json
from collections.abc import Callable
from typing import Any

from support.cluster.pods import NO_REQUESTS, UNPRIVILEGED, any_network, container, pod_manifest
from support.engine.run import Run, RunFixture
from support.kube import kinds
from support.kube.kinds import Object
from support.subjects.nfd.settings import NfdSettings

CONFIG_FOLDER = "/etc/kubernetes/node-feature-discovery"
_FIELDS = {
    "NODE_NAME": "spec.nodeName",
    "NODE_ADDRESS": "status.hostIP",
    "POD_NAME": "metadata.name",
    "POD_UID": "metadata.uid",
}

Mounts = dict[str, Object]  # path in the container -> volume source


def host_path(path: str) -> Object:
    return {"hostPath": {"path": path}}


class Programs(RunFixture):
    """The builder of pod manifests and service accounts for the NFD programs that a run starts."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._accounts: dict[str, str] = {}

    def account(self, program: str, rules: list[Object], namespaced: bool = False) -> str:
        """Return the name of a service account with these RBAC rules, creating it on first use."""
        key = json.dumps([program, rules])
        if key not in self._accounts:
            name = self.workspace.name(program)
            self.workspace.create(kinds.SERVICE_ACCOUNT.manifest(name))
            self.grant(name, rules, namespaced)
            self._accounts[key] = name
        return self._accounts[key]

    def grant(self, account: str, rules: list[Object], namespaced: bool = False) -> None:
        """Bind a new ClusterRole with these rules to the service account, or a Role if `namespaced`."""
        name = self.workspace.name(account)
        role, binding = (
            (kinds.ROLE, kinds.ROLE_BINDING) if namespaced else (kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING)
        )
        subject = {"kind": "ServiceAccount", "name": account, "namespace": self.workspace.namespace}
        reference = {"apiGroup": role.group, "kind": role.name, "name": name}
        self.workspace.create(role.manifest(name, rules=rules))
        self.workspace.create(binding.manifest(name, subjects=[subject], roleRef=reference))

    def config_volume(self, files: dict[str, Any], create: Callable[[Object], Object]) -> Object:
        """Have `create` make a ConfigMap, and return its volume source. Each file is JSON, which is valid YAML."""
        data = {name: json.dumps(content) for name, content in files.items()}
        made = create(kinds.CONFIG_MAP.manifest(self.workspace.name("nfd-config"), data=data))
        return {"configMap": {"name": kinds.name_of(made)}}

    def pod(
        self, program: str, node: str, account: str, flags: list[str], mounts: Mounts, once: bool = False, **fields: Any
    ) -> Object:
        names = {path: f"volume-{number}" for number, path in enumerate(mounts)}
        defaults = {
            "args": flags,
            "resources": NO_REQUESTS,
            "env": [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in _FIELDS.items()],
            "volumeMounts": [{"name": name, "mountPath": path, "readOnly": True} for path, name in names.items()],
            "securityContext": UNPRIVILEGED | {"readOnlyRootFilesystem": True},
        }
        return pod_manifest(
            self.workspace,
            program,
            [container(program, NfdSettings.of(self.run.settings).image_for(program), [program], **defaults | fields)],
            "tool",
            nodeName=node,
            serviceAccountName=account,
            restartPolicy="Never" if once else "Always",
            volumes=[{"name": names[path], **source} for path, source in mounts.items()],
            **(any_network(self.workspace) if once else {}),
        )
