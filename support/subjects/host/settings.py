"""The settings of the events on the host."""

from typing import Annotated

from support.settings import SubjectSettings, like


class HostSettings(SubjectSettings):
    next_kubelet: Annotated[str, like(r"/[!-~]+", "the absolute path of a program on the nodes")] | None = None
