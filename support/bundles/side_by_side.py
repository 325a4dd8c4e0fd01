"""Works through a bundle's nodes in one process for each core."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

NODES_FOR_A_PROCESS = 20  # Fewer are not worth one.
MOST_PROCESSES = 8

Node = TypeVar("Node")
Result = TypeVar("Result")
_work_on: Callable[[int], Any]  # Set in each process, which has its parent's objects without pickling them.


def side_by_side(work: Callable[[Node], Result], nodes: Sequence[Node]) -> Iterator[Result]:
    """Yield the results in the nodes' order. They must be picklable, and whatever else `work` changes may be lost."""
    count = min(os.cpu_count() or 1, MOST_PROCESSES, len(nodes) // NODES_FOR_A_PROCESS)
    if count < 2:
        yield from map(work, nodes)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (lambda place: work(nodes[place]),))
    try:
        yield from pool.map(_result_at, range(len(nodes)))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work_on: Callable[[int], Any]) -> None:
    global _work_on
    _work_on = work_on
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process itself.
    gc.freeze()
    gc.disable()  # A reading is many small objects, which the collector would visit again and again.


def _result_at(place: int) -> Any:
    gc.collect()
    return _work_on(place)
