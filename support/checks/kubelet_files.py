"""Checks that the kubelet's files on disk say what the running kubelet does."""

import json
from collections.abc import Iterator

from support.checks.base import NEXT_START, Check, Gap, Note, Observation, cause
from support.checks.next_start import next_start
from support.kubelet.schema import NEWEST_RELEASE
from support.node.reading import Reading

CLOCK_SLACK = 2  # Seconds. The time of the boot and that of a file are both rounded.


def _stale(node: Reading) -> Iterator[Observation]:
    if not node.install:
        yield Gap("no process is named kubelet, as under k3s, so its files cannot be found")
        return
    start, files, main = next_start(node), node.kubelet_files, node.install.path("config")
    if main and main not in files.contents:
        yield (
            cause(node, "unusable-config", main, [], "is gone, so the kubelet would not start", "put the file back")
            if node.install.unit
            else Gap(f"the kubelet is not a systemd service, and its {main} is not on the host")
        )
    for path, why in start.fatal:
        yield cause(node, "unusable-config", path, [], f"{why}, so the kubelet would not start", "mend the file")
    for path, keys, hint in start.unknown:
        if node.settings.version[:2] > NEWEST_RELEASE and not hint:
            yield Gap(f"{path} has {'.'.join(keys)}, which only a kubelet as new as this one may know")
        else:
            evidence = f"in {path} is unknown, so the kubelet ignores it" + (f" ({hint[2:]})" if hint else "")
            yield cause(node, "unknown-key", f"the key {'.'.join(keys)}", [], evidence, "correct or remove it")
    for keys, on_disk, running in start.changes:
        evidence = f"is {_shown(on_disk)} on disk, and {_shown(running)} in the running kubelet"
        remedy = "put the file back as it was, or drain the node before the restart"
        yield cause(node, "config-drift", f"the setting {'.'.join(keys)}", [], evidence, remedy)
    started = _start_time(node) + CLOCK_SLACK
    for path in (path for path, time in files.unit_times.items() if time > started):
        yield Gap(f"{path} was written after the kubelet started, so its next flags may differ")
    for path in (path for path, time in files.config_times.items() if time > started):
        yield Note(f"{path} was written after the kubelet started. A removed key shows only if a manager uses it")


def _shown(value: object) -> str:
    return "not set" if value is None else json.dumps(value, default=str)


def _start_time(node: Reading) -> float:
    owned = (threads for owner, threads in node.threads_by_owner.items() if owner.kind == "host")
    times = [thread.started for threads in owned for thread in threads if thread.name == "kubelet"]
    return node.threads.booted + min(times, default=0)


def _files(node: Reading) -> list[str]:
    return [*node.kubelet_files.contents, *node.kubelet_files.unit_times]


FILES_SAY_WHAT_RUNS = Check(
    id="AUDIT-06",
    then="the kubelet's files say what it runs with, and have no unknown key",
    expected="kubelet files that say what runs, with no unknown key",
    kinds=dict.fromkeys(["unusable-config", "unknown-key", "config-drift"], NEXT_START + 10),
    observe=_stale,
    examines=_files,
    about="the node",
    drawn=False,
)
