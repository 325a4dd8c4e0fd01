"""Checks that receive packet steering (RPS) hands no interface's packets to a pinned CPU."""

from collections.abc import Iterator

from support.checks.base import Check, Gap, Observation, cause, victim_names
from support.cpu.cpulist import Cpus, named, parse_mask, union
from support.node.files import NodeFiles
from support.node.parts import Basis
from support.node.probe import SCRIPTS, Probe
from support.node.reading import Reading
from support.report.text import some_names

REMEDY = (
    "write 0 or a mask of the reserved CPUs to its queues' rps_cpus, and to net.core.rps_default_mask if that is set"
)


def _masks(files: NodeFiles) -> dict[str, dict[str, Cpus]]:
    """Return the CPUs of each receive queue, by interface. A kernel without CONFIG_RPS has queues and no masks."""
    found: dict[str, dict[str, Cpus]] = {}
    for path in (files.get("receive-queue") or "").splitlines():
        *_, interface, _, queue = path.split("/")
        found.setdefault(interface, {})[queue] = parse_mask(files.get(f"{path}/rps_cpus") or "0")
    return found


RPS_MASKS = Probe(SCRIPTS / "receive_queues.sh", _masks)


def _steered(node: Reading) -> Iterator[Observation]:
    if not (interfaces := RPS_MASKS.of(node.files)):
        yield Gap("/sys/class/net shows no receive queue")  # Even the loopback interface has one.
    for interface, queues in interfaces.items():
        if reaching := [queue for queue, cpus in queues.items() if cpus & node.watched]:
            cpus = union(queues.values()) & node.watched
            evidence = f"steers received packets to {named(cpus)}, by the RPS mask of {some_names(reaching, 4)}"
            victims = (each.name for each in node.victims_on(cpus))
            yield cause(node, "packet-steering", f"the interface {interface}", victims, evidence, REMEDY, dormant=True)


NO_STEERED_PACKETS = Check(
    id="ISO-06",
    then="no RPS mask of a network interface reaches a pinned CPU",
    expected="pinned containers to whose CPUs no RPS mask steers packets",
    kinds={"packet-steering": 95},
    observe=_steered,
    examines=victim_names,
    isolation=True,
    probes=[RPS_MASKS],
    basis=Basis(),
)
