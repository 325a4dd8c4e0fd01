"""Declares resizing as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.resize.needs import RESIZE

SUBJECT = Subject(
    "Resize", prefixes={"RSZ": "Resize"}, optional_permissions=[RESIZE], known_faults=known_faults_beside(__file__)
)
