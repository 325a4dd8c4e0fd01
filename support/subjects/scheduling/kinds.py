"""Volcano's kinds of object."""

from support.kube.kinds import Object, declare


def _task_templates(job: Object) -> list[Object]:
    return [task["template"] for task in job.get("spec", {}).get("tasks", []) if "template" in task]


QUEUE = declare("scheduling.volcano.sh/v1beta1", "Queue", "queues", namespaced=False)
POD_GROUP = declare("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups")
VOLCANO_JOB = declare("batch.volcano.sh/v1alpha1", "Job", "jobs", pod_templates=_task_templates)
VOLCANO_COMMAND = declare("bus.volcano.sh/v1alpha1", "Command", "commands")
