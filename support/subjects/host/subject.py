"""Declares events on the host as a subject."""

from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.subjects.host.labels import remove_labels
from support.subjects.host.registration import DELETE_NODE, put_nodes_back
from support.subjects.host.settings import HostSettings

SUBJECT = Subject(
    "Events on the host",
    prefixes={"HOST": "Events on the host"},
    settings=HostSettings,
    optional_permissions=[DELETE_NODE],
    known_faults=known_faults_beside(__file__),
    before_sweep=put_nodes_back,
    clean_node=remove_labels,
)
