"""The NFD that the cluster already has: how it is configured, and so what can be expected of it."""

from functools import cached_property
from pathlib import PurePosixPath

from support.engine.run import Run, RunFixture
from support.engine.survey import Program
from support.errors import NotRun
from support.kube import kinds
from support.kube.kinds import Object, labels_of
from support.subjects.nfd.config import Config, MasterConfig, WorkerConfig, flag
from support.subjects.nfd.kinds import FEATURE_RULE
from support.subjects.nfd.versions import Versions

NAME_LABEL = "kubernetes.io/metadata.name"


class Installation(RunFixture):
    """The installed NFD's master, if there is one, and the configuration of its programs."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.master: Program | None = next(iter(run.installed("nfd-master")), None)
        self._contents: dict[object, Object] = {}
        self._trusted: dict[str, bool] = {}

    @cached_property
    def master_config(self) -> MasterConfig:
        """The installed master's configuration. With none installed, one that restricts nothing."""
        return MasterConfig(self.master.arguments, self._content(self.master)) if self.master else MasterConfig((), {})

    def require_features_read(self) -> None:
        """Raise NotRun unless the master reads NodeFeatures in the run's namespace, and later removes their labels."""
        Versions.of(self.run).require(self.master, (0, 14), "the NodeFeature API on by default")
        if not self.master_config.overwrites:
            raise NotRun("the installed nfd-master has restrictions.allowOverwrite off, and would leave labels behind")
        if not self._trusts(self.workspace.namespace):
            raise NotRun(
                "the installed nfd-master has a nodeFeatureNamespaceSelector that leaves out the run's namespace; "
                "name one that it selects with -D namespace=NAME"
            )

    def require_output(self, aspect: str, key: str) -> None:
        """Raise NotRun if the master is configured not to set this label, annotation or resource."""
        if refusal := self.master_config.refusal(aspect, key):
            raise NotRun(f"the installed nfd-master {refusal}, so it would not set the {aspect} {key}")

    def why_not_labelled(self, node: str, key: str) -> str | None:
        """Return why the installed NFD would not give the node this label of a default source, or None if it would."""
        worker = next((each for each in self.run.installed("nfd-worker") if each.node == node), None)
        if not self.master or not worker:
            return None
        if refusal := WorkerConfig(worker.arguments, self._content(worker)).refusal(key):
            return f"the installed nfd-worker {refusal}"
        config = self.master_config
        if not config.publishes:
            return "the installed nfd-master has noPublish"
        is_foreign = worker.namespace != self.master.namespace
        if not self._trusts(worker.namespace) or (is_foreign and not config.takes_third_party_labels):
            return f"the installed nfd-master has restrictions that leave out namespace {worker.namespace}"
        refusal = config.refusal("label", key)
        return f"the installed nfd-master {refusal}" if refusal else None

    @cached_property
    def operators(self) -> list[str] | None:
        """The operators that the cluster's CRD lets a rule have, or None if it allows any."""
        definition = self.cluster.get(kinds.CRD, f"{FEATURE_RULE.plural}.{FEATURE_RULE.group}") if self.master else None
        return _operators_in(definition["spec"]) if definition else None

    def _trusts(self, name: str) -> bool:
        if not self.master_config.selects_namespaces:
            return True
        if name not in self._trusted:
            found = self.cluster.get(kinds.NAMESPACE, name)
            labels = labels_of(found) if found else self.workspace.label  # The run has not created its namespace yet.
            self._trusted[name] = self.master_config.trusts(labels | {NAME_LABEL: name})
        return self._trusted[name]

    def _content(self, program: Program) -> Object:
        key = (program.namespace, program.arguments, program.config_maps)  # A DaemonSet's pods share one.
        if key not in self._contents:
            self._contents[key] = Config.parse(program.name, program.arguments, self._file(program))
        return self._contents[key]

    def _file(self, program: Program) -> str:
        """Return the text of the config file. OpenShift's operator keeps nfd-worker.conf as nfd-worker-conf."""
        name = PurePosixPath(flag(program.arguments, "config") or f"{program.name}.conf").name
        return program.config_file(self.cluster, name, name.replace(".", "-"))


def _operators_in(schema: object) -> list[str] | None:
    """Return the values that a CRD allows in its first field named `op`."""
    if isinstance(schema, dict) and "enum" in schema.get("op", {}):
        return list(schema["op"]["enum"])
    children = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
    return next(filter(None, map(_operators_in, children)), None)
