"""The settings of the NFD scenarios."""

from support.errors import NotRun
from support.settings import NO_IMAGE, Image, SubjectSettings, UserPath


class NfdSettings(SubjectSettings):
    """The NFD image that a run starts, and the path of the user's e2e config."""

    nfd_image: Image = "registry.k8s.io/nfd/node-feature-discovery:v0.20.1"
    nfd_e2e_config: UserPath | None = None

    def image_for(self, program: str) -> str:
        """Raises NotRun if the run may start none of NFD's programs."""
        if self.nfd_image == NO_IMAGE:
            raise NotRun(f"needs to start {program}, and nfd_image is {NO_IMAGE}")
        return self.nfd_image
