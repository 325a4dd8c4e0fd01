"""Declares the CPU manager as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.cpu_manager.ephemeral import ADD_EPHEMERAL

SUBJECT = Subject(
    "The CPU manager",
    prefixes={"CPU": "CPU manager", "NUMA": "NUMA alignment", "POD": "Pod-level resources"},
    optional_permissions=[ADD_EPHEMERAL],
    known_faults=known_faults_beside(__file__),
)
