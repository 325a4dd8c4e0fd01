"""The settings of the audit."""

from support.settings import Selector, SubjectSettings


class AuditSettings(SubjectSettings):
    """The nodes whose owner promises that only a pinned container runs on its CPUs."""

    isolated: Selector | None = None
