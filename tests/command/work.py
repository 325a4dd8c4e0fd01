"""Jobs and kubelets as plain values."""

import itertools

from nodespec.jobs import Job
from nodespec.ordering import KubeletForecast
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import STRICT_RESERVATION, WHOLE_CORES, KubeletSettings

_SETTINGS = KubeletSettings({"cpuManagerPolicy": "none", "reservedSystemCPUs": "0"}, (1, 34, 3))
FRESH = KubeletForecast(_SETTINGS, _SETTINGS)

ANYTHING = KubeletRequirement()
NO_POLICY = KubeletRequirement(policy="none")
STATIC = KubeletRequirement(policy="static")
ANY_STATIC = KubeletRequirement(policy="static", any_other_option=True)
WHOLE = KubeletRequirement(policy="static", options={WHOLE_CORES: True})
STRICT = KubeletRequirement(policy="static", options={STRICT_RESERVATION: True})

_lines = itertools.count(1)


def job(requirement: KubeletRequirement = ANYTHING, **more) -> Job:
    return Job(f"some.feature:{next(_lines)}", requirement, **more)


def restarts(jobs: list[Job], kubelet: KubeletForecast = FRESH) -> int:
    count = 0
    for each in jobs:
        count += not kubelet.fits(each)
        kubelet = kubelet.after(each)
    return count
