"""Declares memory and huge pages as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject

SUBJECT = Subject("Memory", prefixes={"MEM": "Memory"}, known_faults=known_faults_beside(__file__))
