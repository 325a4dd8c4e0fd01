"""Declares Node Feature Discovery as a subject."""

from support.cluster.permissions import OWN, READ, permit
from support.engine.known_faults import known_faults_beside
from support.engine.subject import Subject
from support.kube.kinds import CRD, DAEMON_SET, ROLE
from support.subjects.nfd.cleanup import clean_node
from support.subjects.nfd.e2e_config import load_e2e_config
from support.subjects.nfd.kinds import FEATURE_GROUP, FEATURE_RULE, NODE_FEATURE, RESOURCE_TOPOLOGY
from support.subjects.nfd.settings import NfdSettings

_ALL = f"{READ} create update patch delete"

SUBJECT = Subject(
    "Node Feature Discovery",
    prefixes={"NFD": "Node Feature Discovery"},
    add_ons=["nfd"],
    settings=NfdSettings,
    check_input=lambda settings: load_e2e_config(NfdSettings.of(settings).nfd_e2e_config),
    permissions=[  # A run can grant NFD's programs only what it has itself.
        permit("", "nodes/status", "patch"),
        permit(DAEMON_SET.group, DAEMON_SET.plural, OWN),
        permit(ROLE.group, "roles rolebindings clusterroles clusterrolebindings", OWN),
        permit(CRD.group, CRD.plural, f"{READ} create patch delete"),
        permit(NODE_FEATURE.group, "nodefeatures nodefeaturerules nodefeaturegroups", _ALL),
        permit(NODE_FEATURE.group, "nodefeaturegroups/status", "update"),
        permit(RESOURCE_TOPOLOGY.group, RESOURCE_TOPOLOGY.plural, _ALL),
    ],
    programs=["nfd-master", "nfd-worker", "nfd-gc"],
    known_faults=known_faults_beside(__file__),
    delete_before_restore=[FEATURE_RULE],
    clean_node=clean_node,
    delete_after_restore=[NODE_FEATURE, FEATURE_GROUP, RESOURCE_TOPOLOGY],
)
