"""The Job of a run in the cluster, and the ConfigMap with its plan."""

from nodespec.in_cluster.account import JOB_LABEL, Account, job_name
from nodespec.in_cluster.plan import KEY, Plan
from support.cluster.kinds import CONFIG_MAP, JOB, Object, name_of
from support.cluster.owner import reference_to
from support.cluster.pods import UNPRIVILEGED
from support.settings import CoreSettings

PLAN_FOLDER = "/etc/nodespec"
SHARDS_AT_A_TIME = 10
HOURS_TO_RUN, DAYS_KEPT = 24, 7
SECONDS_TO_CLEAN_UP = 600
MIB_FOR_A_PROCESS = 100
# The downward API's field for each variable that a shard reads. Kubernetes adds JOB_COMPLETION_INDEX.
VARIABLES = {
    "JOB_NAMESPACE": "metadata.namespace",
    "JOB_NAME": "metadata.labels['batch.kubernetes.io/job-name']",
    "JOB_UID": "metadata.labels['batch.kubernetes.io/controller-uid']",
}


def job(run_id: str, plan: Plan, account: Account, settings: CoreSettings, workers: int, avoided: list[str]) -> Object:
    """Return the Job. A shard is never started again, and its failure leaves the others alone."""
    labels = {JOB_LABEL: run_id}
    spec = {
        "completionMode": "Indexed",
        "completions": len(plan.shards),
        "parallelism": min(len(plan.shards), SHARDS_AT_A_TIME),
        "backoffLimitPerIndex": 0,
        "activeDeadlineSeconds": HOURS_TO_RUN * 3600,
        "ttlSecondsAfterFinished": DAYS_KEPT * 24 * 3600,
        "template": {
            "metadata": {"labels": settings.pod_labels | labels},
            "spec": _pod(run_id, account, settings, workers, avoided),
        },
    }
    return JOB.manifest(job_name(run_id), metadata={"namespace": account.namespace, "labels": labels}, spec=spec)


def plan_map(made: Object, packed: str) -> Object:
    metadata = {"namespace": made["metadata"]["namespace"], "ownerReferences": [reference_to(made)]}
    return CONFIG_MAP.manifest(name_of(made), metadata=metadata, immutable=True, binaryData={KEY: packed})


def _pod(run_id: str, account: Account, settings: CoreSettings, workers: int, avoided: list[str]) -> Object:
    # The image's user is not root. OpenShift would refuse a pod that named one.
    security = {name: value for name, value in UNPRIVILEGED.items() if name != "runAsUser"}
    runner = {
        "name": "nodespec",
        "image": settings.runner_image,
        "args": ["shard"],
        "env": [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in VARIABLES.items()],
        "resources": {"requests": {"cpu": "100m", "memory": f"{MIB_FOR_A_PROCESS * (workers + 1)}Mi"}},
        "securityContext": security | {"readOnlyRootFilesystem": True},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "plan", "mountPath": PLAN_FOLDER}, {"name": "tmp", "mountPath": "/tmp"}],
    }
    elsewhere = [{"key": "metadata.name", "operator": "NotIn", "values": [name]} for name in avoided]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchFields": elsewhere}]}}
    return {
        "containers": [runner],
        "serviceAccountName": account.name,
        "restartPolicy": "Never",
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": SECONDS_TO_CLEAN_UP,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {"nodeAffinity": required} if avoided else {},
        "tolerations": [each.model_dump(by_alias=True, exclude_defaults=True) for each in settings.tolerations],
        "volumes": [{"name": "plan", "configMap": {"name": job_name(run_id)}}, {"name": "tmp", "emptyDir": {}}],
    }
