"""Volcano's kinds of object."""

from support.kube.kinds import declare

QUEUE = declare("scheduling.volcano.sh/v1beta1", "Queue", "queues", namespaced=False)
POD_GROUP = declare("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups")
VOLCANO_JOB = declare("batch.volcano.sh/v1alpha1", "Job", "jobs")
VOLCANO_COMMAND = declare("bus.volcano.sh/v1alpha1", "Command", "commands")
