"""Declares users' own criteria as a subject."""

from support.engine.subject import Subject

SUBJECT = Subject("Your own manifests")
