"""A command's time and memory, and how figures are shown."""

import re
import resource
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.onlab.runs import Command


def show(what, figure):
    print(f"  {what:<58}{figure}")


def _family(pid):
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [pid, *(member for child in children for member in _family(child))]


def _cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measured(folder, *arguments, program="nodespec", **options):
    """Runs a program. Its `megabytes` are the peaks of all its processes, added up."""
    began, used, peaks = time.monotonic(), _cpu_seconds(), {}
    run = Command(folder, program, *arguments, **options)
    while run.process.poll() is None:
        with suppress(OSError, TypeError):  # A process has just ended.
            for pid in _family(run.process.pid):
                peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        time.sleep(0.2)
    run.seconds, run.megabytes = time.monotonic() - began, round(sum(peaks.values()) * 1024 / 1e6)
    run.cpu_seconds = _cpu_seconds() - used
    return run.finish()


def outcomes(run):
    counts = Counter(each["outcome"] for each in run.report["scenarios"])
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())


def show_split(run):
    timings = run.report["timings"]
    for activity, seconds in timings.items():
        show(f"  {activity}", f"{seconds:.0f} s, {seconds / sum(timings.values()):.1%}")
