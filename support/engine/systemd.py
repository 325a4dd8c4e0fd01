"""The need for a kubelet that systemd runs."""

from support.engine.needs import Candidate, Need
from support.errors import NotRun


class Systemd(Need):
    """The need for a node whose kubelet is a service of systemd."""

    def check_node(self, candidate: Candidate) -> None:
        if not (candidate.target.inspector.kubelet and candidate.target.inspector.kubelet.unit):
            raise NotRun("has no kubelet that is a systemd service of its own")
