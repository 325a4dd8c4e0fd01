"""The settings of the device scenarios."""

from typing import Annotated

from support.settings import NAME, SubjectSettings, like


class DeviceSettings(SubjectSettings):
    device_plugin: Annotated[str, like(f"{NAME}/{NAME}", "the namespace/name of a DaemonSet")] | None = None
