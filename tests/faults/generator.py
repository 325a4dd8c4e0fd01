"""Seeded damage to the node of `three_pods`: a value in a cgroup, or a thief on a pinned CPU.

Nothing here knows what nodespec checks. The files come from the node, and a value is any that the kernel takes.
"""

import re
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache

from tests.faults.causes import NODE
from tests.faults.loads import LOAD, card_interrupt, in_cgroup, inside, interrupt_on_cpu_0, traffic, unit
from tests.faults.sabotage import written
from tests.onlab.strangers import Stranger
from tests.onlab.tools import on_node

PODS = ("du", "web", "idle")
# Writing to these does something, and sets nothing. The last two cannot be put back.
ACTIONS = r"cgroup\.(procs|threads|kill)|memory\.reclaim|.*\.(pressure|peak)|cgroup\.(type|subtree_control)"
WORDS = ("root", "isolated", "idle", "restrict-to-be", "promote-to-rt")


@dataclass(frozen=True)
class Damage:
    what: str
    culprit: str  # A pattern for the offender of the first finding.
    holds: Callable[[], bool] = lambda: True  # The kubelet rewrites some files each minute.


class Harmless(Exception):
    """The draw changes nothing that a container could notice."""


@cache
def cgroup_of(pod):
    return Stranger(pod, NODE).cgroup


@cache
def levels():
    """Return the folder of each cgroup of the pods and above them, and how a finding must name it."""
    found = {}
    for name in PODS:
        own = cgroup_of(name)
        parent = own.rpartition("/")[0]
        (sandbox,) = set(on_node(NODE, 'find "$1" -mindepth 1 -type d', parent).split()) - {own}
        found |= {own: f"default/{name}/app", sandbox: f"the sandbox of default/{name}"}
        found[parent] = f"the pod default/{name}"
    top = cgroup_of("du").rsplit("/", 2)[0]
    above = {
        f"{top}/kubepods-burstable.slice": "burstable ",
        f"{top}/kubepods-besteffort.slice": "best-effort ",
        top: "",
    }
    return found | {path: f"all {which}pods" for path, which in above.items()}


@cache
def settings_in(folder):
    names = on_node(NODE, 'cd "$1"; find . -maxdepth 1 -type f -perm -200', folder).replace("./", "").split()
    return sorted(name for name in names if not re.fullmatch(ACTIONS, name))


@cache
def disk():
    return on_node(NODE, "cat /sys/block/vda/dev").strip()


def _values(random, name, folder):
    """Return what to try on a file, each with what takes it back unless the old content does."""
    is_above = "-pod" not in folder
    if name.startswith("cpuset.") and not name.endswith("partition"):
        count = 2 if "mems" in name else 12
        return [(",".join(map(str, random.sample(range(count), random.randint(1, count - 1)))), None)]
    if name.startswith("memory.") and name.endswith(("max", "high", "min", "low")):
        least = 600 if is_above else 12  # Less would kill what runs there, and leave nothing to find.
        return [(random.choice([f"{random.randint(least, least + 400)}M"] * 3 + ["max"]), None)]
    if name.startswith("hugetlb."):
        page = int(re.search(r"\d+", name)[0]) * (2**30 if "GB" in name else 2**20)
        return [(random.choice([str(page * random.choice([1, 3, 5, 7]))] * 3 + ["max"]), None)]
    if name == "cgroup.freeze" and is_above and "burstable" not in folder:
        raise Harmless  # It would freeze the inspector too, and the node could not be read.
    values = [
        (f"{random.randint(30_000, 400_000)} {random.choice([100_000, 100_000, 50_000, 250_000])}", None),
        (str(random.randint(200 if is_above else 30, 2000)), None),
        (str(random.randint(1, 19)), None) if name != "pids.max" else ("max", None),
        *((word, None) for word in ("0", "1", *WORDS) if name != "pids.max"),
        (
            f"{disk()} {random.choice(['rbps', 'wbps', 'riops'])}={random.randint(10**5, 10**7)}",
            f"{disk()} {NO_LIMITS}",
        ),
        (f"{disk()} target={random.randint(10, 10**4)}", f"{disk()} target=max"),
    ]
    return random.sample(values, len(values)) if name != "cpu.max" else values[:1]


NO_LIMITS = "rbps=max wbps=max riops=max"
TRY = """
    file=$1; shift; before=$(cat "$file"); echo "$before"
    for value; do
        echo "$value" 2> /dev/null > "$file" && [ "$(cat "$file")" != "$before" ] || continue
        echo "$value"; cat "$file"; exit
    done
"""


@contextmanager
def wrong_value(random):
    folder, whose = random.choice(sorted(levels().items(), key=lambda each: each[1]))
    name = random.choice(settings_in(folder))
    path, values = f"{folder}/{name}", dict(_values(random, name, folder))
    is_cpuset = name in ("cpuset.cpus", "cpuset.mems")

    def enforced():
        return is_cpuset and on_node(NODE, "cat " + " ".join(f"{cgroup_of(it)}/{name}.effective" for it in PODS))

    was, weight = enforced(), name == "cpu.weight.nice" or name == "cpu.idle"
    old_weight = weight and on_node(NODE, 'cat "$1/cpu.weight"', folder).strip()
    before, *changed = on_node(NODE, TRY, path, *values).splitlines()
    if not changed:
        raise Harmless
    try:
        if is_cpuset and enforced() == was:
            raise Harmless
        file = re.escape(name.removesuffix(".nice"))
        yield Damage(
            f"{name} of {whose}: {changed[0]}, from {before or 'nothing'}",
            f"{file} of {whose}$",
            lambda: on_node(NODE, 'cat "$1"', path).splitlines() == changed[1:],
        )
    finally:
        # A cpuset with processes cannot be emptied again, and all of the machine is the same.
        everything = "0-1" if "mems" in name else "0-11"
        undo = 'echo "$2" > "$1" || echo "$3" > "$1"' + ('; echo "$4" > "${1%/*}/cpu.weight"' if weight else "")
        on_node(NODE, undo, path, values[changed[0]] or before, everything, old_weight or "")


@contextmanager
def thief(random):
    share, cpus = random.choice([0.1, 0.15, 0.25, 0.4, 0.6, 0.9]), random.choice(["2", "3", "2-3"])
    lifetime = random.choice([None, None, 0.5, 0.05, 0.005])
    load = f"{LOAD} spin {share}" if lifetime is None else f"{LOAD} fork {share} {lifetime}"
    name = f"thief{random.randrange(1000)}"
    kind = random.choice(["unit", "unit", "real-time unit", "cgroup", "stray", "container", "interrupt", "RPS"])
    what = f"{kind} on {cpus}: {share:.0%}, living for {lifetime or 'ever'}"
    with ExitStack() as stack:
        if is_busy := random.random() < 0.5:
            stack.enter_context(inside("du", f"{LOAD} spin 0.4"))
        if kind.endswith("unit"):
            policy = ["CPUSchedulingPolicy=fifo", "CPUSchedulingPriority=5"] if "real-time" in kind else []
            confinement = f"{random.choice(['CPUAffinity', 'AllowedCPUs'])}={cpus}"
            stack.enter_context(unit(name, f"exec {load}", confinement, *policy))
        elif kind in ("cgroup", "stray"):
            above = "/sys/fs/cgroup" if kind == "cgroup" else cgroup_of(random.choice(PODS)).rpartition("/")[0]
            stack.enter_context(in_cgroup(f"{above}/{name}", f"taskset -c {cpus} {load}"))
        elif kind == "container":
            stack.enter_context(inside("idle", load))
            stack.enter_context(written(NODE, f"{cgroup_of('idle')}/cpuset.cpus", cpus))
            name = "default/idle/app"
        else:
            irq, cpu = card_interrupt(), int(cpus[-1])
            file, value, name = {
                "interrupt": (f"/proc/irq/{irq}/smp_affinity_list", str(cpu), f"interrupt {irq} "),
                "RPS": ("/sys/class/net/eth0/queues/rx-0/rps_cpus", f"{1 << cpu:x}", "the interface eth0"),
            }[kind]
            stack.enter_context(interrupt_on_cpu_0())
            stack.enter_context(written(NODE, file, value))
            stack.enter_context(traffic())
            what = f"{kind} on {cpu}"
        yield Damage(f"{what}, beside {'a busy' if is_busy else 'an idle'} pod", name)


def damage(random):
    return wrong_value(random) if random.random() < 0.6 else thief(random)
