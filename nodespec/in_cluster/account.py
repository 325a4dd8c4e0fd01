"""The service account of a run's Job: an existing one, or one that is made for the run in a namespace of its own."""

from dataclasses import dataclass

from nodespec.in_cluster.roles import DIRECTING, SENDING_FILES, rules_for_a_job, rules_for_manifests
from support.cluster.api import Cluster
from support.cluster.owner import reference_to
from support.cluster.permissions import lacking, permit
from support.cluster.workspace import Workspace
from support.errors import BadInput
from support.kube.kinds import (
    CLUSTER_ROLE,
    CLUSTER_ROLE_BINDING,
    NAMESPACE,
    SECRET,
    SERVICE_ACCOUNT,
    Object,
    labels_of,
    name_of,
)
from support.settings import CoreSettings
from support.workloads.manifest.contents import Manifest

JOB_LABEL = "nodespec.test/job"  # Not the label of a run: `nodespec clean` must leave a report that nobody has fetched.
MAKING = [
    permit("", "namespaces", "get list watch create delete"),
    permit("", "serviceaccounts", "create"),
    permit(CLUSTER_ROLE.group, "clusterroles clusterrolebindings", "get create delete"),
]


@dataclass(frozen=True)
class Account:
    """A service account, and the ClusterRole that owns its runs, if there is one."""

    namespace: str
    name: str
    owner: str | None


def job_name(run_id: str) -> str:
    return f"nodespec-job-{run_id}"


def account_for(settings: CoreSettings, run_id: str) -> Account:
    if settings.runner_account:
        namespace, _, name = settings.runner_account.partition("/")
        return Account(namespace, name, settings.owner)
    return Account(job_name(run_id), job_name(run_id), job_name(run_id))


def require_permissions(workspace: Workspace, account: Account, has_files: bool) -> None:
    """Raise BadInput, with all that the caller lacks, unless it may start and collect a Job of this account."""
    cluster, is_given = workspace.cluster, bool(workspace.settings.runner_account)
    rules = DIRECTING + [SENDING_FILES] * has_files
    missing = [each for rule in rules for each in lacking(cluster, rule, account.namespace)]
    missing += [] if is_given else [each for rule in MAKING for each in lacking(cluster, rule)]
    if missing:
        where = f" in namespace {account.namespace}" if is_given else ""
        advice = "" if is_given else ". With -D runner_account=NAMESPACE/NAME it needs them in that namespace only"
        raise BadInput(f"--in-cluster needs permissions that you lack{where}: {'; '.join(missing)}{advice}")


def rules_of_account(workspace: Workspace, manifests: list[Manifest]) -> list[Object]:
    """Return the rules of a new account. Raises BadInput if the caller cannot grant what a manifest takes."""
    cluster, settings = workspace.cluster, workspace.settings
    rules = list(rules_for_a_job(cluster, job_name(workspace.id), settings.pull_secret))
    missing = []
    for purpose, rule in rules_for_manifests(cluster, manifests, bool(settings.namespace)):
        if rule not in rules:
            rules.append(rule)
            missing += [f"{each}, for {purpose}" for each in lacking(cluster, rule)]
    if missing:
        raise BadInput(f"--in-cluster cannot grant its Job permissions that you lack: {'; '.join(missing)}")
    return rules


def make_namespace(cluster: Cluster, run_id: str) -> Object:
    return cluster.create(NAMESPACE.manifest(job_name(run_id), metadata={"labels": {JOB_LABEL: run_id}}))


def make_account(workspace: Workspace, namespace: Object, rules: list[Object], revoker: Object) -> None:
    """Create the role, and last the account, without which no pod starts. The account goes with the Job `revoker`.

    Deleting the namespace removes them all.
    """
    cluster, name = workspace.cluster, name_of(namespace)
    owned = {"labels": {JOB_LABEL: workspace.id}, "ownerReferences": [reference_to(namespace)]}
    cluster.create(CLUSTER_ROLE.manifest(name, metadata=owned, rules=rules))
    role = {"apiGroup": CLUSTER_ROLE.group, "kind": CLUSTER_ROLE.name, "name": name}
    subject = {"kind": SERVICE_ACCOUNT.name, "namespace": name, "name": name}
    cluster.create(CLUSTER_ROLE_BINDING.manifest(name, metadata=owned, roleRef=role, subjects=[subject]))
    fleeting = {"namespace": name, "ownerReferences": [reference_to(revoker)]}
    secrets: list[Object] = []
    if secret := workspace.pull_secret:
        content = {key: secret[key] for key in ("type", "data")}
        secrets = [{"name": name_of(cluster.create(SECRET.manifest(name, metadata=fleeting, **content)))}]
    cluster.create(SERVICE_ACCOUNT.manifest(name, metadata=fleeting, imagePullSecrets=secrets))


def remove_account(cluster: Cluster, run_id: str) -> None:
    """Delete the namespace and the role. What a dead shard has left stays, so that `nodespec clean` finds it."""
    for kind in (CLUSTER_ROLE_BINDING, CLUSTER_ROLE, NAMESPACE):
        if (found := cluster.get(kind, job_name(run_id))) and labels_of(found).get(JOB_LABEL) == run_id:
            cluster.delete(found, propagationPolicy="Orphan" if kind == CLUSTER_ROLE else "Background")
            if kind == NAMESPACE:
                cluster.until_gone(found)
