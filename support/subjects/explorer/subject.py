"""Declares the explorer as a subject."""

from support.engine.subject import Subject

SUBJECT = Subject("The explorer")
