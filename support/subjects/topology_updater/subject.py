"""Declares NFD's topology updater as a subject."""

from support.cluster.permissions import permit
from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.nfd.installed_updaters import UPDATER

SUBJECT = Subject(
    "NFD's topology updater",
    prefixes={"NRT": "Topology updater"},
    add_ons=["nfd"],
    permissions=[permit("", "nodes/configz", "get")],
    programs=[UPDATER],
    known_faults=known_faults_beside(__file__),
)
