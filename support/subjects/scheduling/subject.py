"""Declares batch scheduling as a subject."""

from support.cluster.permissions import OWN, permit
from support.engine.subject import Subject
from support.subjects.scheduling.kinds import POD_GROUP, QUEUE, VOLCANO_COMMAND, VOLCANO_JOB

SUBJECT = Subject(
    "Scheduling with Volcano",
    prefixes={"SCH": "Scheduling"},
    permissions=[permit(kind.group, kind.plural, OWN) for kind in (QUEUE, POD_GROUP, VOLCANO_JOB, VOLCANO_COMMAND)],
    programs=["vc-scheduler", "vc-controller-manager"],
    delete_before_restore=[VOLCANO_JOB],
    delete_after_restore=[POD_GROUP, VOLCANO_COMMAND, QUEUE],
)
