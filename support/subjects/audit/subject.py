"""Declares the audit as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.audit.settings import AuditSettings

SUBJECT = Subject(
    "The audit",
    prefixes={"AUDIT": "Audit", "ISO": "Isolation"},
    only_reads=True,
    settings=AuditSettings,
    known_faults=known_faults_beside(__file__),
)
