"""Every step of the suite that the explorer uses. Each is run, and written into a feature, as a line of Gherkin."""

from enum import Enum
from functools import lru_cache
from typing import NewType

from behave.parser import parse_steps

from support.engine.scenario import Step
from support.vocabulary import bound

Line = NewType("Line", str)  # Only a Phrase makes one, so that a test can find each among the suite's steps.


class Phrase(Enum):
    """A step's keyword and wording. `name` is that of a container."""

    CPU_POLICY = "Given a kubelet with the {policy} CPU policy"
    OPTION = 'Given the policy option "{option}" is on'
    RESERVED_BY_AMOUNT = "Given CPUs are reserved by amount"
    RESERVED_BY_LIST = "Given the kubelet reserves {reservation}"
    TOPOLOGY_POLICY = 'Given the topology manager policy is "{topology_policy}"'
    SCOPE = 'Given the topology manager scope is "{scope}"'
    MEMORY_POLICY = 'Given the kubelet setting "memoryManagerPolicy" is "{memory_policy}"'

    START = "When a {qos} pod asks for these containers:{table}"
    DELETE = 'When the pod of the container "{name}" is deleted'
    RESIZE = 'When the container "{name}" asks to be resized to {amount}'
    RESTART = "When the kubelet restarts"

    FITS = "Then the pod runs if it fits"
    RESIZED = "Then the resize happens"
    RESIZED_OR_KEPT = "Then it either has the new amount to itself, or the resize is infeasible and it keeps its CPUs"
    NO_POD_ENDED = "Then the kubelet has ended no pod"
    KUBELET_KEPT_RUNNING = "Then the kubelet has not exited by itself"

    EXCLUSIVE = 'Then the container "{name}" has what it asked for to itself'
    SAME_CPUS = 'Then the container "{name}" has the same CPUs as before'
    WHOLE_CORES = 'Then the container "{name}" has whole cores'
    SPREAD = 'Then the container "{name}" has no two CPUs on one core'
    ONE_NUMA_NODE = 'Then the container "{name}" has CPUs of 1 NUMA node'
    BESIDE = 'Then the container "{name}" is on the NUMA node of the container "{other}"'
    POOL = 'Then the container "{name}" may run on every CPU that is not pinned, the reserved ones included'
    STRICT_POOL = 'Then the container "{name}" may run on every CPU that is neither pinned nor reserved'
    LOCAL_MEMORY = 'Then the container "{name}" may use only the memory next to its CPUs'
    ALL_MEMORY = 'Then the container "{name}" may use the memory of every NUMA node'
    MEMORY_OF_ONE = 'Then the container "{name}" may use the memory of 1 NUMA node'
    OWN_DEVICES = 'Then the container "{name}" has the devices that it asked for to itself'
    NEAR_DEVICES = 'Then the container "{name}" has its CPUs on the NUMA node where the kernel has its devices'
    QUOTA = 'Then the container "{name}" has the CPU quota that it asked for'
    NO_QUOTA = 'Then the container "{name}" has no CPU quota'

    def line(self, **arguments: str) -> Line:
        return Line(self.value.format(**arguments))


@lru_cache(maxsize=4096)
def step_of(line: Line) -> Step:
    """Return the step for a line, which may go on with a table. Raises BadInput if the suite has no such step."""
    (parsed,) = parse_steps(line)
    return bound(parsed)
