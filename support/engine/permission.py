"""The need for a permission that only some scenarios use."""

from dataclasses import dataclass

from support.cluster.permissions import lacking
from support.engine.needs import Passive
from support.engine.run import Run
from support.errors import NotRun
from support.kube.kinds import Object


@dataclass(frozen=True, eq=False)
class Permission(Passive):
    """The need for what an RBAC rule allows. A subject lists the rule among its `optional_permissions`."""

    rule: Object

    def check_cluster(self, run: Run) -> None:
        if missing := list(lacking(run.cluster, self.rule)):
            raise NotRun(f"your credentials lack {missing[0]}")
