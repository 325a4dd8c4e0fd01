"""Declares devices as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.devices.dra import PERMISSIONS
from support.subjects.devices.settings import DeviceSettings

SUBJECT = Subject(
    "Devices",
    prefixes={"DEV": "Devices", "RES": "Pod-resources API"},
    settings=DeviceSettings,
    optional_permissions=PERMISSIONS,
    known_faults=known_faults_beside(__file__),
)
