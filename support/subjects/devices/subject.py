"""Declares devices as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.devices.dra import READ_SLICES, USE_CLAIMS
from support.subjects.devices.settings import DeviceSettings

SUBJECT = Subject(
    "Devices",
    prefixes={"DEV": "Devices", "RES": "Pod-resources API"},
    settings=DeviceSettings,
    optional_permissions=[READ_SLICES, USE_CLAIMS],
    known_faults=known_faults_beside(__file__),
)
