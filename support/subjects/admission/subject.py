"""Declares the kubelet's admission of pods as a subject."""

from support.engine.subject import Subject

SUBJECT = Subject("Admission")
