"""Makes a container really take memory and huge pages, and reads where the kernel has put them."""

from dataclasses import dataclass

from support.errors import NotRun, SuiteError
from support.node.hardware import HARDWARE
from support.node.pages import PAGES, Pages
from support.workloads.containers import Container, Workloads
from support.workloads.supplies import page_size

TOUCHED_MIB = 16
# Prints why not, if the pages cannot be had. A file of hugetlbfs cannot be written, but it can be allocated.
ALLOCATE = 'file=$1 bytes=$2; shift 2; "$@" fallocate -l "$bytes" "$file" 2>&1 || [ $? -lt 126 ]'


@dataclass(frozen=True)
class PageAttempt:
    """A container's attempt to allocate huge pages."""

    container: str
    amount: int
    refusal: str  # Empty if it got them.


def allocate_all(workloads: Workloads, container: Container, on_first_cpu: bool = False) -> PageAttempt:
    """Allocate the huge pages that the container asked for. The kernel prefers those of the CPU that asks."""
    resource = _resource_of(container)
    prefix = ["taskset", "-c", str(min(workloads.allocation(container).cpus))] if on_first_cpu else []
    return _allocate(workloads, container, "asked-for", container.request.huge_pages[resource], prefix)


def allocate_one_more(workloads: Workloads, container: Container) -> PageAttempt:
    """Try for one further page. Raises NotRun if none is free, since a refusal would then prove nothing."""
    resource, allowed = _resource_of(container), workloads.allocation(container).container.cgroup.memory_nodes
    memory = HARDWARE.of(workloads.target.inspector.read(HARDWARE)).memory
    pools = (pool for number in allowed & memory.keys() for pool in memory[number].huge_pages)
    if not any(pool.free for pool in pools if pool.resource == resource):
        raise NotRun(f"{workloads.target.name} has no further huge page that {container.name} could be refused")
    return _allocate(workloads, container, "one-more", page_size(resource), [])


def touch_memory(workloads: Workloads, container: Container) -> None:
    with workloads.shell(container) as shell:
        shell.run("dd", "if=/dev/zero", f"of=/dev/shm/{container.request.name}", "bs=1M", f"count={TOUCHED_MIB}")


def read_pages(workloads: Workloads, container: Container) -> Pages:
    """Raises NotRun if the kernel does not tell where the pages are."""
    allocation = workloads.allocation(container)
    pages = PAGES.of(workloads.target.inspector.read(PAGES)).get(allocation.container.id, Pages())
    if pages.resident is None or (container.request.huge_pages and pages.huge is None):
        raise NotRun(f"the kernel does not say where the pages of {allocation.title} are, as before Linux 5.17")
    return pages


def _resource_of(container: Container) -> str:
    if container.workload.request.is_users or not container.request.huge_pages:
        raise SuiteError(f"container {container.name} has no huge pages from a step's table")
    return min(container.request.huge_pages)


def _allocate(workloads: Workloads, container: Container, file: str, amount: int, prefix: list[str]) -> PageAttempt:
    with workloads.shell(container) as shell:
        told = shell.run("sh", "-c", ALLOCATE, "sh", f"/{_resource_of(container)}/{file}", str(amount), *prefix)
    return PageAttempt(f"{container.name} on {workloads.target.name}", amount, told.strip())
