"""The parameter types of the steps about CPUs. Importing this module registers them with behave."""

import re

from support.cpu import amounts
from support.cpu.cpulist import counted
from support.kubelet.settings import OPTIONS
from support.kubelet.table import setting
from support.vocabulary import parameter_type
from support.workloads.container_references import WHO
from support.workloads.containers import QOS_CLASSES
from support.workloads.hardware import RESERVATIONS
from support.workloads.pod_table import SIZE

DURATION = r"\d+ (?:second|minute|hour)s?"
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
LONGEST_RUN = 72 * 3600


def seconds_in(text: str, most: int = LONGEST_RUN) -> int:
    count, unit = text.split()
    if not 1 <= (seconds := int(count) * _SECONDS[unit.removesuffix("s")]) <= most:
        raise ValueError(f"the time must be from 1 second to {counted(most // 3600, 'hour')}")
    return seconds


parameter_type("Duration", DURATION, seconds_in)
parameter_type("Amount", amounts.PATTERN, amounts.Amount)
parameter_type("Size", SIZE, lambda text: int(text[:-2]) * {"Mi": 2**20, "Gi": 2**30}[text[-2:]])
parameter_type("Qos", "|".join(QOS_CLASSES))
parameter_type("Who", WHO)
parameter_type(
    "Whose",
    f"its CPUs|their CPUs|the CPUs of (?:{WHO})",
    lambda text: text.removeprefix("the CPUs of ") if text.startswith("the CPUs of ") else "",
)
parameter_type("Option", "|".join(OPTIONS))
parameter_type("Switch", "on|off", lambda text: text == "on")
parameter_type("CpuPolicy", "|".join(setting("cpuManagerPolicy").choices))
parameter_type("TopologyPolicy", "|".join(setting("topologyManagerPolicy").choices))
parameter_type("TopologyScope", "|".join(setting("topologyManagerScope").choices))
parameter_type("Way", "amount|list")
parameter_type("Reserved", "|".join(RESERVATIONS))
parameter_type("Quota", r"no CPU quota|a CPU quota of \d+m", lambda text: int(re.sub(r"\D", "", text) or 0))
