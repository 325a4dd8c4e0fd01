"""Reads the histograms of latency that cyclictest and oslat print."""

import re
from collections import Counter

_CYCLICTEST = re.compile(r"^(\d{6,}) (\d+(?:[ \t]+\d+)*)[ \t]*$", re.MULTILINE)
_OSLAT = re.compile(r"^ *(\d+) \(([un]s)\):((?:[ \t]+\d+)+)", re.MULTILINE)
_CORES = re.compile(r"^ *Core:((?:[ \t]+\d+)+)[ \t]*$", re.MULTILINE)


def histogram_in(log: str) -> tuple[Counter[int], str | None]:
    """Return how often each latency was seen on all CPUs together, and its unit if the log names one."""
    counts: Counter[int] = Counter()
    unit = None
    for latency, named, row in _OSLAT.findall(log):
        counts[int(latency)] += sum(map(int, row.split()))
        unit = named
    # With --histofall a last column has the sum.
    threads = len(found[1].split()) if (found := re.search("# Min Latencies:(.*)", log)) else None
    for latency, row in _CYCLICTEST.findall(log.partition("# Histogram\n")[2]):
        counts[int(latency)] += sum(map(int, row.split()[:threads]))
    return +counts, unit


def cpus_by_column(log: str) -> list[int]:
    """Return the CPU of each column of oslat's table. cyclictest numbers only its threads."""
    return [int(each) for each in found[1].split()] if (found := _CORES.search(log)) else []
