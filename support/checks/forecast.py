"""The verdict on a restart of one node's kubelet, from the checks of AUDIT-06."""

from typing import Literal

from pydantic import BaseModel

from support.checks.base import Cause, Gap, Note
from support.checks.checkpoints import CHECKPOINTS_FIT
from support.checks.gaps import observations_of
from support.checks.kubelet_files import DIFFERENCES, FILES_SAY_WHAT_RUNS
from support.checks.next_start import Proposal, ProposedReading
from support.checks.readmission import ADMITTED_AGAIN
from support.node.reading import Reading

Verdict = Literal["safe", "drain", "will-not-start", "unknown"]
_OF_THE_START = (FILES_SAY_WHAT_RUNS, CHECKPOINTS_FIT)
PROBES = [probe for check in (*_OF_THE_START, ADMITTED_AGAIN) for probe in check.probes]


class NodeForecast(BaseModel):
    """What a restart would do on one node."""

    name: str
    verdict: Verdict
    reasons: list[str]  # What does harm, and then what is not known. A safe node has none.
    notes: list[str] = []  # What would be different.


def forecast_of(node: Reading, proposal: Proposal) -> NodeForecast:
    """`drain` says that the kubelet will start. So a doubt of that makes a node `unknown`, whatever its pods meet."""
    node = ProposedReading.of(node, proposal)
    of_start = [each for check in _OF_THE_START for each in observations_of(check, node)]
    of_pods = observations_of(ADMITTED_AGAIN, node)
    fatal = [each for each in of_start if isinstance(each, Cause) and each.kind not in DIFFERENCES]
    harm = [each for each in of_pods if isinstance(each, Cause)]
    gaps = [each for each in (*of_start, *of_pods) if isinstance(each, Gap)]
    verdict: Verdict = "safe"
    if fatal:
        verdict = "will-not-start"
    elif any(isinstance(each, Gap) for each in of_start) or (gaps and not harm):
        verdict = "unknown"
    elif harm:
        verdict = "drain"
    differences = [each for each in of_start if isinstance(each, Cause) and each.kind in DIFFERENCES]
    reasons = [*(each.text.removeprefix(f"on {node.node}, ") for each in (*fatal, *harm)), *(it.text for it in gaps)]
    notes = [f"{each.offender} {each.evidence}" for each in differences]
    notes += (each.text for each in (*of_start, *([] if fatal or harm else of_pods)) if isinstance(each, Note))
    return NodeForecast(name=node.node, verdict=verdict, reasons=list(dict.fromkeys(reasons)), notes=notes)
