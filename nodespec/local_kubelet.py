"""A real kubelet on this machine, which is asked whether it takes some settings. It never gets to run a node."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from lab import cache, paths
from lab.build import conda
from lab.errors import LabError
from support import progress
from support.errors import SuiteError
from support.kube.kinds import Object
from support.kube.versions import release_of

NOBODY = 65534
SECONDS = 60
# With this flag and no lock file, a kubelet exits as soon as it has validated its settings.
_STOP = "--exit-on-lock-contention"
_STOPPED = "no lock file specified"
_ERROR = re.compile(r'(?m)(?:\berr=|"err":)("(?:\\.|[^"\\])*")|^(?:panic|Error): (.+)')


class NoKubelet(SuiteError):
    """No kubelet of a release can be had or run here."""


class LocalKubelet:
    """It runs with no privilege and no network, in a folder that is thrown away."""

    def __init__(self, program: Path) -> None:
        self._program = program
        self._flags: dict[str, bool] = {}
        if not (version := release_of((said := self.output("--version")).removeprefix("Kubernetes "))):
            raise NoKubelet(f"{program} does not run in a namespace of its own: {said.strip()[-200:]}")
        self.version = ".".join(map(str, version))

    @classmethod
    def of_release(cls, minor: int) -> "LocalKubelet":
        """Take the kubelet from the lab's cache, or else download it from conda-forge. Raises NoKubelet."""
        if platform.system() != "Linux" or not shutil.which("unshare"):
            raise NoKubelet("that takes Linux and `unshare`")
        try:
            of_labs = sorted(paths.cache_folder().glob(f"kubernetes-1.{minor}.*[0-9a-f]/kubelet"))
            return cls(cache.use(of_labs[-1].parent.name) / "kubelet" if of_labs else downloaded(minor))
        except conda.NotPackaged:
            raise NoKubelet("conda-forge has none") from None
        except (LabError, OSError) as error:
            raise NoKubelet(str(error).partition("\n")[0]) from None

    def refusal(self, config: Object) -> str | None:
        """Return why the kubelet refuses the settings, or None if it takes them. They must name no file to open."""
        said = self.output("--config=config.yaml", "--root-dir=root", "--cert-dir=pki", _STOP, config=config)
        if _STOPPED in said:
            return None
        if (error := last_error(said)) is None:
            raise NoKubelet(f"the kubelet ended without a verdict: {said.strip()[-200:]}")
        return error

    def knows_flag(self, name: str) -> bool:
        """It prints its version before it acts on any flag."""
        if name not in self._flags:
            self._flags[name] = "unknown flag" not in self.output(f"--{name}=1", "--version")
        return self._flags[name]

    def output(self, *arguments: str, config: Object | None = None) -> str:
        is_root = os.geteuid() == 0
        with TemporaryDirectory() as folder, self._program.open("rb") as program:
            # As YAML, in which 2.0 is a whole number.
            Path(folder, "config.yaml").write_text(f"---\n{json.dumps(config, default=str)}")
            for path in (folder, f"{folder}/config.yaml") if is_root else ():
                os.chown(path, NOBODY, NOBODY)
            try:
                return subprocess.run(
                    # By its descriptor, since `nobody` cannot enter root's cache.
                    [shutil.which("unshare") or "", "--user", "--net", f"/proc/self/fd/{program.fileno()}", *arguments],
                    pass_fds=[program.fileno()],
                    user=NOBODY if is_root else None,
                    group=NOBODY if is_root else None,
                    extra_groups=[] if is_root else None,
                    cwd=folder,
                    env={},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=SECONDS,
                ).stdout.decode(errors="replace")
            except subprocess.TimeoutExpired:
                raise NoKubelet(f"{self._program} did not answer in {SECONDS} s") from None


def downloaded(minor: int) -> Path:
    """Return the newest kubelet of the release that conda-forge had when it was first asked for."""

    def download(target: Path) -> None:
        progress.say(f"Looking for kubelet 1.{minor} on conda-forge")
        conda.copy_programs([f"kubernetes-node=1.{minor}"], ["kubelet"], target)

    return cache.folder(f"kubelet-1.{minor}", [], download) / "kubelet"


def last_error(output: str) -> str | None:
    """Return the last error in the output of a kubelet that has exited."""
    if not (errors := _ERROR.findall(output)):
        return None
    quoted, plain = errors[-1]
    text = plain or quoted[1:-1].replace('\\"', '"')
    return re.sub(r"^.*error: |invalid configuration: |, path: .*", "", text)
