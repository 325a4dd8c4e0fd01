"""Fetches all that a container has logged, and tells whether some of it is lost."""

from collections.abc import Collection
from dataclasses import dataclass

from support import redaction
from support.cluster.api import ApiError, Cluster
from support.errors import SuiteError
from support.kube.kinds import POD, Object, name_of, statuses_of
from support.node.containers import kubelet_uid
from support.node.target import TargetNode

MOST_BYTES = 32 * 2**20
MOST_QUOTED = 200
# Through the host's root first, since a host may have no `ls`. That fails if the folder is behind an absolute link.
_LIST = 'ls "/proc/1/root$1" 2> /dev/null || nsenter -t 1 -m -- ls "$1"'


@dataclass(frozen=True)
class Log:
    """The log of a container, or of those of one pod."""

    title: str
    node: str
    text: str  # Not redacted, since that could hide what a step looks for.
    lost: str | None = None  # Why it may not be whole.
    secrets: Collection[str] = ()

    def quoted(self, line: str) -> str:
        text = " ".join(redaction.free_text(line, self.secrets).split())
        return f'"{text[:MOST_QUOTED]}{"..." * (len(text) > MOST_QUOTED)}"'

    @property
    def loss(self) -> str:
        return f"the log of {self.title} is not whole: {self.lost}"

    @property
    def ending(self) -> str:
        lines = self.text.rstrip().rsplit("\n", 3)[-3:]
        return f"ends with {', '.join(map(self.quoted, lines))}" if lines[-1] else "is empty"


def log_of(target: TargetNode, cluster: Cluster, pod: Object, container: str, title: str) -> Log:
    """Return the container's log, after that of its last run if it has restarted."""
    status = statuses_of(pod).get(container, {})
    restarts, parts, lost = status.get("restartCount", 0), [], None
    # While a container waits to restart, both requests give the log of the run that has ended.
    for previous in (True, False) if restarts else (False,):
        try:
            parts.append(_fetch(cluster, pod, container, previous))
        except ApiError as error:
            if not (previous and error.status in (400, 404)):
                raise
            lost = "the log from before its restart is gone"
    if restarts > 1 or (restarts and "waiting" in status["state"]):
        lost = "the kubelet gives only the logs of a container's latest runs"
    elif any(len(each) >= MOST_BYTES for each in parts):
        lost = f"it is longer than {MOST_BYTES // 2**20} MiB"
    text = b"\n".join(dict.fromkeys(parts)).decode(errors="replace")
    return Log(title, target.name, text, lost or _rotation(target, pod, container), cluster.secrets)


def _fetch(cluster: Cluster, pod: Object, container: str, previous: bool) -> bytes:
    query = {"container": container, "limitBytes": MOST_BYTES, "previous": str(previous).lower()}
    return cluster.request("GET", POD.path(pod["metadata"]["namespace"], name_of(pod)) + "/log", query=query)


def _rotation(target: TargetNode, pod: Object, container: str) -> str | None:
    """The API gives only the newest file of a log, and does not say whether there were others."""
    root = target.kubelet.settings.config.get("podLogsDir") or "/var/log/pods"
    folder = f"{root}/{pod['metadata']['namespace']}_{name_of(pod)}_{kubelet_uid(pod)}/{container}"
    try:
        files = target.inspector.shell.run("sh", "-c", _LIST, "sh", folder).split()
    except SuiteError as error:
        return f"whether the kubelet has rotated it cannot be seen ({error})"
    if any(".log." in name for name in files):
        return "the kubelet has rotated it at `containerLogMaxSize`, and gives only its end"
    return None
