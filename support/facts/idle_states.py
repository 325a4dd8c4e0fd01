"""The idle states into which each CPU may go."""

import re
from collections import defaultdict
from collections.abc import Callable

from support.errors import NotCaptured, NotRun
from support.facts.configuration import NodeConfiguration
from support.facts.host_settings import wake_up_limit
from support.node.tuning import CPU

RESUME_LATENCY = "power/pm_qos_resume_latency_us"
_LATENCIES = f"{CPU}/cpu*/cpuidle/state*/latency"
_QUERIES = (_LATENCIES, f"{CPU}/cpu*/cpuidle/state*/disable", f"{CPU}/cpu*/{RESUME_LATENCY}", "latency")


def resume_limit(text: str | None) -> str | None:
    """Return a CPU's own limit in microseconds. The kernel writes 0 for none, and n/a for a limit of 0."""
    return {"0": None, "n/a": "0"}.get(text or "0", text)


def idle_latency(node: NodeConfiguration) -> Callable[[int], str]:
    """Return a function that gives the microseconds in which a CPU wakes from the slowest state that it may enter.

    A state counts unless it is known to be disabled, or to be slower than a limit on wake-up latency.
    """
    tuning, states = node.tuning(*_QUERIES), defaultdict(list)
    for path in tuning.paths(_LATENCIES):
        states[path.removeprefix(f"{CPU}/").partition("/")[0]].append(path.removesuffix("/latency"))
    shared_limit = wake_up_limit(tuning) if tuning.has("latency") else None

    def of(cpu: int) -> str:
        if not (own := states.get(f"cpu{cpu}")):
            return _without_states(node, tuning.is_whole(_LATENCIES))
        numbered = [f"{CPU}/cpu{cpu}/cpuidle/state{number}" for number in range(max(map(len, states.values())))]
        latencies = {state: tuning.text(f"{state}/latency") for state in (*own, *numbered)}
        limits = [shared_limit, resume_limit(tuning.known_text(f"{CPU}/cpu{cpu}/{RESUME_LATENCY}"))]
        enabled = (
            int(text) for state, text in latencies.items() if text and tuning.known_text(f"{state}/disable") != "1"
        )
        return str(max((each for each in enabled if all(each <= int(limit) for limit in limits if limit)), default=0))

    return of


def _without_states(node: NodeConfiguration, is_known: bool) -> str:
    """With no driver, only a kernel that was told how to idle is known not to sleep deeply."""
    try:
        if any(re.fullmatch("idle=(poll|halt)", word) for word in node.kernel_arguments):
            return "0"
    except NotCaptured:
        is_known = False
    if not is_known:
        raise NotCaptured("the CPUs' idle states")
    raise NotRun(f"{node.name} shows no idle states: it has no cpuidle driver, and neither idle=poll nor idle=halt")
