"""The Jobs of a run in the cluster, the ConfigMap with its plan, and the Secret with the user's files."""

from dataclasses import dataclass

from nodespec.in_cluster.account import JOB_LABEL, Account, job_name
from nodespec.in_cluster.plan import FILES_KEY, KEY
from support.cluster.owner import reference_to
from support.cluster.pods import UNPRIVILEGED
from support.kube.kinds import CONFIG_MAP, JOB, SECRET, Object, name_of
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


@dataclass(frozen=True)
class Jobs:
    """Builds the Jobs of one run. Their pods keep off the `avoided` nodes."""

    run_id: str
    account: Account
    settings: CoreSettings
    avoided: list[str]

    def shards(self, count: int, workers: int, has_files: bool) -> Object:
        """Return the run's Job. A shard is never started again, and its failure leaves the others alone."""
        name, labels = job_name(self.run_id), {JOB_LABEL: self.run_id}
        env = [{"name": key, "valueFrom": {"fieldRef": {"fieldPath": path}}} for key, path in VARIABLES.items()]
        sources = [{"configMap": {"name": name}}] + [{"secret": {"name": _files_name(name)}}] * has_files
        pod = self._pod("shard", env, processes=workers + 1)
        pod |= {"restartPolicy": "Never", "terminationGracePeriodSeconds": SECONDS_TO_CLEAN_UP}
        pod["volumes"].append({"name": "plan", "projected": {"sources": sources}})
        pod["containers"][0]["volumeMounts"].append({"name": "plan", "mountPath": PLAN_FOLDER})
        spec = {
            "completionMode": "Indexed",
            "completions": count,
            "parallelism": min(count, SHARDS_AT_A_TIME),
            "backoffLimitPerIndex": 0,
            "activeDeadlineSeconds": HOURS_TO_RUN * 3600,
            "ttlSecondsAfterFinished": DAYS_KEPT * 24 * 3600,
            "template": {"metadata": {"labels": self.settings.pod_labels | labels}, "spec": pod},
        }
        return JOB.manifest(name, metadata={"namespace": self.account.namespace, "labels": labels}, spec=spec)

    def revoker(self) -> Object:
        """Return the Job that owns the run's account. Kubernetes deletes both as soon as it ends.

        It ends when the shards have. If its pod cannot run, it ends at its deadline, which follows theirs.
        """
        pod = self._pod("revoke", [{"name": "RUN_ID", "value": self.run_id}], processes=1)
        pod |= {"restartPolicy": "OnFailure", "terminationGracePeriodSeconds": 1}
        spec = {
            "backoffLimit": 2**31 - 1,  # Giving up would take the account from shards that still run.
            "activeDeadlineSeconds": HOURS_TO_RUN * 3600 + SECONDS_TO_CLEAN_UP,
            "ttlSecondsAfterFinished": 0,
            "template": {"metadata": {"labels": self.settings.pod_labels}, "spec": pod},
        }
        return JOB.manifest("revoke", metadata={"namespace": self.account.namespace}, spec=spec)

    def _pod(self, command: str, env: list[Object], processes: int) -> Object:
        settings = self.settings
        # The image's user is not root. OpenShift would refuse a pod that named one.
        security = {name: value for name, value in UNPRIVILEGED.items() if name != "runAsUser"}
        runner = {
            "name": "nodespec",
            "image": settings.runner_image,
            "args": [command],
            "env": env,
            "resources": {"requests": {"cpu": "100m", "memory": f"{MIB_FOR_A_PROCESS * processes}Mi"}},
            "securityContext": security | {"readOnlyRootFilesystem": True},
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
        }
        elsewhere = [{"key": "metadata.name", "operator": "NotIn", "values": [name]} for name in self.avoided]
        terms = {"nodeSelectorTerms": [{"matchFields": elsewhere}]}
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
        tolerations = [*settings.tolerations, *settings.runner_tolerations]
        return {
            "containers": [runner],
            "serviceAccountName": self.account.name,
            "enableServiceLinks": False,
            "nodeSelector": {"kubernetes.io/os": "linux"} | settings.runner_node_selector,
            "affinity": affinity if self.avoided else {},
            "tolerations": [each.model_dump(by_alias=True, exclude_defaults=True) for each in tolerations],
            "volumes": [{"name": "tmp", "emptyDir": {}}],
        }


def plan_map(job: Object, packed: str) -> Object:
    return CONFIG_MAP.manifest(name_of(job), metadata=owned_by(job), immutable=True, binaryData={KEY: packed})


def files_secret(job: Object, packed: str) -> Object:
    return SECRET.manifest(_files_name(name_of(job)), metadata=owned_by(job), immutable=True, data={FILES_KEY: packed})


def owned_by(job: Object) -> Object:
    return {"namespace": job["metadata"]["namespace"], "ownerReferences": [reference_to(job)]}


def _files_name(job: str) -> str:
    return f"{job}-files"
