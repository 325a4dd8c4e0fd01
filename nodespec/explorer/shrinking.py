"""Makes a failing trial smaller for as long as it fails in the same way."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

from nodespec.explorer.failure import Failure
from nodespec.explorer.trial import APP, SIDECAR, Configuration, Operation, Row, Start, Trial

# A smaller trial, after the name of what it does without. What has proved to be needed is not taken away again.
Smaller = tuple[Hashable, Trial]


def shrink(
    failure: Failure, again: Callable[[Trial], Failure | None], go_on: Callable[[], bool], settings_too: bool
) -> Failure:
    """Return the smallest failure that was reached. `again` tries a trial, and returns the same failure or None.

    The settings come last, because each change of them costs a restart of the kubelet.
    """
    tried: set[Hashable] = {failure.trial}
    passes = [_with_fewer_operations, _with_plainer_pods, _with_fewer_operations]
    for smaller in passes + [_with_plainer_settings] * settings_too:
        while untried := next((each for each in smaller(failure.trial) if tried.isdisjoint(each)), None):
            if not go_on():
                return failure
            tried.update(untried)
            failure = again(untried[1]) or failure
            tried.add(failure.trial)
    return failure


def _with_fewer_operations(trial: Trial) -> Iterator[Smaller]:
    """Yield the trial without runs of operations, the longest first. The last one brought the failure, and stays."""
    operations = trial.operations
    size = len(operations) - 1
    while size > 0:
        for start in range(0, len(operations) - 1, size):
            end = min(start + size, len(operations) - 1)
            kept = operations[:start] + operations[end:]
            if names := {row.name for each in kept if isinstance(each, Start) for row in each.rows}:
                whole = (each for each in kept if getattr(each, "container", min(names)) in names)
                yield operations[start:end], replace(trial, operations=tuple(whole))
        size //= 2


def _with_plainer_pods(trial: Trial) -> Iterator[Smaller]:
    for place, operation in enumerate(trial.operations):
        for without, plainer in _plainer_pods(operation) if isinstance(operation, Start) else ():
            operations: list[Operation] = list(trial.operations)
            operations[place] = plainer
            yield (place, without), replace(trial, operations=tuple(operations))


def _plainer_pods(pod: Start) -> Iterator[tuple[str, Start]]:
    rows = pod.rows

    def changed(place: int, row: Row) -> Start:
        return replace(pod, rows=(*rows[:place], row, *rows[place + 1 :]))

    for column in ("memory", "huge_pages", "devices", "cpus"):
        yield column, replace(pod, rows=tuple(replace(row, **{column: 0}) for row in rows))  # type: ignore[arg-type]
    for place, row in enumerate(rows):
        if (kept := rows[:place] + rows[place + 1 :]) and kept[-1].kind == APP:
            yield row.name, replace(pod, rows=kept)
    for place, row in enumerate(rows):
        if row.kind == SIDECAR and all(each.kind == APP for each in rows[place + 1 :]):
            yield f"{row.name}'s kind", changed(place, replace(row, kind=APP))


def _with_plainer_settings(trial: Trial) -> Iterator[Smaller]:
    now, usual = trial.configuration, Configuration()
    plainer = {
        "every setting": usual,
        "the topology policy": replace(now, topology_policy=usual.topology_policy, scope=usual.scope),
        "the memory policy": replace(now, memory_policy=usual.memory_policy),
        "the scope": replace(now, scope=usual.scope),
        **{each: replace(now, options=now.options - {each}) for each in sorted(now.options)},
        "the reservation": replace(now, reservation=usual.reservation),
    }
    return ((without, replace(trial, configuration=each)) for without, each in plainer.items())
