"""Which release of NFD a scenario runs against."""

import re
from collections.abc import Sequence

from support.cluster.api import ApiError
from support.engine.run import Run, RunFixture
from support.engine.survey import Program
from support.errors import NotRun
from support.kube.kinds import POD, Object, name_of
from support.kube.versions import release_of, tag_of
from support.node.target import TargetNode
from support.subjects.nfd.settings import NfdSettings

UNKNOWN = "unknown"
_BANNER = re.compile(r'"Node Feature Discovery [\w ]+" version="([^"]+)"')
_LOG_START = 64 * 1024  # bytes


class Versions(RunFixture):
    """The versions of NFD's programs, read from the image tag or, if that names no NFD release, from the log."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._logged: dict[str, str | None] = {}  # By image.

    def of_program(self, program: Program | None) -> str:
        """Return the version of an installed program or, for None, of the image that the run starts."""
        if program:
            return self._version(program.image, (program.namespace, program.pod))
        return self._version(NfdSettings.of(self.run.settings).nfd_image)

    def require(self, program: Program | None, least: tuple[int, int], what: str) -> None:
        """Raise NotRun if the program is known to be older than the release that brought `what`."""
        version = self.of_program(program)
        if (release := release_of(version)) and release < least:
            subject = f"the installed {program.name}" if program else "the run's nfd_image"
            raise NotRun(f"{subject} is {version}, and NFD has {what} only from v{least[0]}.{least[1]}")

    def report_installed(self, name: str, targets: Sequence[TargetNode] = ()) -> None:
        """Report every version of the installed program. If `targets` are given, only those nodes count."""
        nodes = {target.name for target in targets}
        programs = (each for each in self.run.installed(name) if not nodes or each.node in nodes)
        self.run.versions["nfd"] = ", ".join(sorted(set(map(self.of_program, programs)))) or UNKNOWN

    def report_own(self, pod: Object | None = None) -> None:
        """Report the version of the run's own image. The pod, if any, is one that has started from it."""
        place = (pod["metadata"]["namespace"], name_of(pod)) if pod else None
        self.run.versions["nfd"] = self._version(NfdSettings.of(self.run.settings).nfd_image, place)

    def _version(self, image: str, pod: tuple[str, str] | None = None) -> str:
        tag = tag_of(image)
        if tag and (release := release_of(tag)) and release[0] == 0:  # OpenShift's tags are its own, such as v4.18.0.
            return tag
        if pod and image not in self._logged:
            self._logged[image] = self._read_banner(*pod)
        return self._logged.get(image) or f"{UNKNOWN} ({tag or image.partition('@')[2]})"

    def _read_banner(self, namespace: str, pod: str) -> str | None:
        try:
            log = self.cluster.request(
                "GET", f"{POD.path(namespace, pod)}/log", query={"limitBytes": _LOG_START}, retry_seconds=0
            )
        except ApiError:
            return None
        found = _BANNER.search(log.decode(errors="replace"))
        return found[1] if found else None
