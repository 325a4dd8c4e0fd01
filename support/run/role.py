"""Writes the ClusterRoles that a run needs: `python -m support.run.role`."""

import yaml

from support.catalog import SUBJECTS
from support.cluster.permissions import MANIFEST, OPTIONAL_MANIFEST, OWN, READ, permit
from support.kube.kinds import DISRUPTION_BUDGET, LEASE, PRIORITY_CLASS, SCC, Object

PURPOSE = """\
# What a run needs. Bind it to whoever runs the suite:
#   kubectl create clusterrolebinding nodespec --clusterrole=nodespec --user=NAME
# It allows privileged pods, which is root on the nodes: grant it as you would grant that.
"""
OPTIONAL_PURPOSE = "# What only some scenarios need. Without one of these rules, those are not run, and say so.\n"
HEAD = """\
# `make docs` generates this file from the subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {name}
rules:
"""
CORE = {
    "Every run": [
        permit("", "nodes", f"{READ} patch"),
        permit("", "nodes/proxy", "get"),
        permit("", "namespaces pods configmaps serviceaccounts", OWN),
        permit("", "pods/exec", "get create"),
        permit("", "pods/log", "get"),
        permit("", "events", "list"),
        permit(LEASE.group, LEASE.plural, "get list create patch delete"),
        permit(PRIORITY_CLASS.group, PRIORITY_CLASS.plural, OWN),
    ],
    "Before a scenario ends other people's pods": [permit(DISRUPTION_BUDGET.group, DISRUPTION_BUDGET.plural, "list")],
    "OpenShift only: privileged pods, and pods with host paths": [permit(SCC.group, SCC.plural, "use", ["privileged"])],
}


def render() -> str:
    """Return the manifest, with a comment above each subject's rules."""
    return PURPOSE + _role("nodespec", CORE | {subject.title: list(subject.permissions) for subject in SUBJECTS})


def render_optional() -> str:
    sections = {subject.title: list(subject.optional_permissions) for subject in SUBJECTS}
    return OPTIONAL_PURPOSE + _role("nodespec-optional", sections)


def _role(name: str, sections: dict[str, list[Object]]) -> str:
    text = HEAD.format(name=name)
    for title, rules in sections.items():
        lines = [yaml.safe_dump(rule, default_flow_style=True, width=1000) for rule in rules]
        text += f"  # {title}.\n" * bool(lines) + "".join(f"  - {line}" for line in lines)
    return text


if __name__ == "__main__":
    MANIFEST.write_text(render())
    OPTIONAL_MANIFEST.write_text(render_optional())
