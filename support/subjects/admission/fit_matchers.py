"""Matchers of a node's answer for a workload. Where the model cannot tell, they raise NotRun, and so do not pass."""

from collections.abc import Iterator

from support.errors import NotRun
from support.findings import Measurement, Observed
from support.kubelet.model.prediction import UNKNOWN
from support.matchers.base import Expectation, Finding
from support.report.admission_terminal import copies_text
from support.report.admission_view import NodeFit


def _require_known(fit: NodeFit, file: str) -> None:
    if fit.reason == UNKNOWN:
        raise NotRun(
            f"it is not known whether {fit.name} would admit copy {(fit.copies or 0) + 1} of {file}: {fit.detail}"
        )


def _stop(fit: NodeFit) -> str:
    return f"{fit.name} would admit {copies_text(fit.copies or 0)}, and {fit.reason} stops the next: {fit.detail}"


def admits_at_least(count: int, file: str) -> Expectation[NodeFit]:
    def complaints(fit: NodeFit) -> Iterator[Finding]:
        if (fit.copies or 0) < count:
            _require_known(fit, file)
            yield Finding("too-few-copies", _stop(fit), fit.name)

    def observed(fit: NodeFit) -> Iterator[Observed]:
        measured = Measurement(fit.copies or 0, least=count)
        yield Observed(f"copies of {file}", str(fit.copies), f"at least {count}", fit.name, measured)

    expected = f"a node that would admit at least {copies_text(count)} of {file}"
    return Expectation(expected, complaints, examined=lambda fit: [fit.name], observed=observed)


def rejects_nothing_scheduled(file: str) -> Expectation[NodeFit]:
    def complaints(fit: NodeFit) -> Iterator[Finding]:
        _require_known(fit, file)
        if fit.copies_by_requests is None:
            raise NotRun(f"{fit.name} is not a node for {file}: {fit.detail}")
        if fit.scheduler_sends_next:
            text = f"{_stop(fit)}. The scheduler sees room for that pod"
            yield Finding("scheduled-and-rejected", text, fit.name)

    expected = f"a kubelet that admits each copy of {file} for which the scheduler sees room"
    return Expectation(expected, complaints, examined=lambda fit: [fit.name])
