"""Declares volume topology as a subject."""

from support.cluster.permissions import OWN, READ, permit
from support.engine.subject import Subject
from support.subjects.volumes.cleanup import remove_class
from support.subjects.volumes.kinds import CLAIM, CSI_NODE, STORAGE_CLASS, VOLUME
from support.subjects.volumes.settings import VolumeSettings

SUBJECT = Subject(
    "Volumes",
    prefixes={"VOL": "Volumes"},
    add_ons=["local-path"],
    settings=VolumeSettings,
    permissions=[
        permit("", CLAIM.plural, OWN),
        permit("", VOLUME.plural, READ),
        permit(STORAGE_CLASS.group, STORAGE_CLASS.plural, OWN),
        permit(CSI_NODE.group, CSI_NODE.plural, "get list"),
    ],
    delete_after_restore=[CLAIM],
    remove_last={STORAGE_CLASS: remove_class},
)
