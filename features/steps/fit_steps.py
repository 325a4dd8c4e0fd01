"""How many copies of your workload a node would admit. These steps start none."""

from pathlib import Path

from hamcrest import assert_that

from support.engine.needs import Need
from support.report.admission_view import NodeFit
from support.subjects.admission.fit_matchers import admits_at_least, rejects_nothing_scheduled
from support.subjects.admission.fitting import fit_on, pods_in
from support.subjects.devices.places import reported_places
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import Context, parameter_type, then


def _copies(text: str) -> int:
    if not (count := int(text.split()[0])):
        raise ValueError("every node has room for 0 copies")
    return count


parameter_type("Copies", r"\d+ cop(?:y|ies)", _copies)


def needs_of_fit(file: str, feature_folder: Path, count: int = 1) -> list[Need]:
    pods_in(feature_folder / file)  # A mistake in the file then stops the run before it starts.
    return list(EVERY_GIVEN_NODE)


def fit(context: Context, file: str) -> NodeFit:
    found = fit_on(context.world.target, Path(context.feature.filename).parent / file, reported_places)
    for note in found.notes:
        context.world.note(f"{file}: {note}")
    return found


@then('every given node would admit at least {count:Copies} of the workload in "{file}"', needs_of_fit)
def would_admit(context: Context, count: int, file: str) -> None:
    assert_that(fit(context, file), admits_at_least(count, file))


@then('no given node would reject a copy of the workload in "{file}" that the scheduler sends it', needs_of_fit)
def would_reject_none(context: Context, file: str) -> None:
    assert_that(fit(context, file), rejects_nothing_scheduled(file))
