"""Checks every setting of every cgroup from a container up to the root against what was promised to its pods."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from support.checks.base import Cause, Check, Gap, Note, Observation, cause, either, symptoms
from support.checks.cgroup_levels import Level, is_misplaced, is_resizing, levels_of, partitions_of, pool_has_settled
from support.cluster.pods import pod_title
from support.cpu.cpulist import parse_list
from support.kubelet.cgroup_values import ANY, Promise, amount_in, between, exactly
from support.node.cgroup_tree import CGROUP_TREE, ROOT, CgroupTree, parent_of
from support.node.grants import MEMORY_DRIFT, grant_of
from support.node.reading import Reading
from support.report.text import size

KINDS = {"cgroup": 8, "cpuset": 15, "memory": 42, "cpu": 44, "hugetlb": 46}  # The rank of each controller's findings.
WHO_DID_IT = "find what changed it, such as an NRI plugin or a systemd drop-in"
UPGRADE_CRUN = (
    "upgrade crun, which has taken no quota for the smallest one (crun pull request 1794), and recreate the pod"
)
KEEP_OOM_GROUP = (
    "systemd resets it when CRI-O updates the container, so put OOMPolicy=kill under [Scope] in "
    "/etc/systemd/system/crio-.scope.d/oom.conf, run `systemctl daemon-reload`, and recreate the pod"
)
_UNLIMITED = between("the kernel's default", float("inf"), float("inf"), float("inf"))
_NO_DEVICE_LIMIT = Promise(
    "max",
    "the kernel's default",
    lambda text: all(not it[-1:].isdigit() or ":" in it for it in text.replace(";", " ").split()),
)
# What a file holds if nobody has written to it.
DEFAULTS = {
    name: exactly("the kernel's default", *values.split("|"))
    for values, names in {
        "0": "cgroup.freeze cpu.idle cpu.max.burst cpu.cfs_burst_us memory.min memory.low memory.oom.group",
        "1": "memory.zswap.writeback",
        "max": "cgroup.max.depth cgroup.max.descendants cpu.uclamp.max memory.swap.high memory.zswap.max",
        "max 100000": "cpu.max",
        "-1": "cpu.cfs_quota_us",
        "0.00": "cpu.uclamp.min",
        "default 100": "io.weight io.bfq.weight",
        "no-change": "io.prio.class",
        "member": "cpuset.cpus.partition",
        "": "cpuset.cpus.exclusive io.latency",
        "THAWED": "freezer.state",
    }.items()
    for name in names.split()
}
DEFAULTS |= dict.fromkeys(("memory.max", "memory.high", "memory.swap.max"), _UNLIMITED)
DEFAULTS |= dict.fromkeys(("io.max", "misc.max", "rdma.max"), _NO_DEVICE_LIMIT)
DEFAULTS["memory.limit_in_bytes"] = replace(_UNLIMITED, value="-1")
# Another view of a judged file, or no setting. cgroup.subtree_control is judged by the files that it takes away.
_IGNORED = ("cpu.weight.nice", "cgroup.type", "cgroup.subtree_control")
PINNING = (
    "not-exclusive",
    "not-as-checkpointed",
    "wrong-cpu-count",
    "squeezed",
    "shared-core",
    "split-core",
    "remote-memory",
)
_INTRUSIONS = ("host-thread", "real-time-thread", "interrupt", "sandbox", "packet-steering", "kernel-argument")
_IN_TIME = ("stolen-time", "stolen-by-kernel", "unexplained-time", "interrupt-time")


def _differences(node: Reading) -> Iterator[Observation]:
    tree, levels = CGROUP_TREE.of(node.files), levels_of(node)
    if node.settings.policy == "static" and not pool_has_settled(node):
        yield Note("the shared pool has just changed, so shared containers need not have all of it yet")
    for pod in (node.pods_by_uid[uid] for uid in dict.fromkeys(each.pod_uid for each in node.examined)):
        if is_resizing(pod):
            yield Gap(f"{pod_title(pod)} is being resized, so its CPU and memory limits cannot be judged")
    usual = _usual(node, tree)
    off: set[str] = set()
    for level in levels:
        if level.path not in tree.settings:
            if level.role == "above":
                yield Gap(f"the cgroup {level.path} cannot be read")
            continue  # It has ended while the node was being read.
        yield from _controllers_off(node, tree, level, off)
        for path, name, text, promise in _wrong(node, tree, level, usual):
            yield _difference(node, tree, level, path, name, text, promise)


def _usual(node: Reading, tree: CgroupTree) -> dict[tuple[bool, str], Promise]:
    """Return what all cgroups of containers and sandboxes, or of pods, hold where no rule is known, bar a few."""
    held: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for path, files in tree.settings.items():
        owner, is_pod = node.owners.of(path), not node.owners.of(parent_of(path)).pod_uid
        if (
            owner.pod_uid
            and "conmon" not in path
            and (is_pod or not node.owners.of(parent_of(parent_of(path))).pod_uid)
        ):
            for name in files.keys() - DEFAULTS.keys():
                held[is_pod, name][files[name]] += 1
    found = {}
    for key, counts in held.items():
        value, count = counts.most_common(1)[0]
        if count >= max(3, 0.75 * counts.total()) and (not tree.legacy or key[1] == "pids.max"):
            source = f"what {count} other cgroups have"
            # A higher limit on processes harms none of them, and a runtime may give sandboxes another.
            least = amount_in(value)
            found[key] = between(source, least, least, float("inf")) if key[1] == "pids.max" else exactly(source, value)
    return found


def _wrong(
    node: Reading, tree: CgroupTree, level: Level, usual: dict[tuple[bool, str], Promise]
) -> Iterator[tuple[str, str, str, Promise]]:
    """Yield the cgroup, the file, its content and the promise for each file that breaks one."""
    files, inner = tree.settings[level.path], tree.settings.get(f"{level.path}/container", {})
    for name, text in files.items():
        promise = level.promises.get(name) or _default(level, name) or usual.get((level.role == "pod", name), ANY)
        if name in _IGNORED or (name == "cpu.weight" and files.get("cpu.idle") == "1"):
            continue
        if name.startswith("cpuset.cpus.") and _is_own_partition(node, tree, level):
            continue
        if name in inner:  # crun keeps a container in a cgroup of its own, and sets some files in only one of the two.
            if not promise.accepts(inner[name]) and not (promise.accepts(text) and _is_unset(name, inner[name])):
                yield f"{level.path}/container", name, inner[name], promise
            elif not (promise.accepts(text) or _is_unset(name, text) or _is_looser(name, text, inner[name])):
                yield level.path, name, text, promise
        elif not promise.accepts(text):
            yield level.path, name, text, promise


def _default(level: Level, name: str) -> Promise | None:
    if (name, level.role) == ("memory.oom.group", "sandbox") and _is_crios_scope(level.path):
        return ANY  # KEEP_OOM_GROUP reaches it too, and it has only one process.
    if name.startswith("hugetlb.") and name.endswith(".max") and level.role in ("above", "sandbox"):
        return _UNLIMITED
    return _UNLIMITED if name == "pids.max" and level.role == "above" else DEFAULTS.get(name)


def _is_unset(name: str, text: str) -> bool:
    return DEFAULTS[name].accepts(text) if name in DEFAULTS else text in ("", "max", "100")


def _is_looser(name: str, outer: str, inner: str) -> bool:
    """crun leaves a limit on swap in the outer cgroup when CRI-O updates a container, and the inner one still holds."""
    return name == "memory.swap.max" and amount_in(outer) >= amount_in(inner)


def _is_own_partition(node: Reading, tree: CgroupTree, level: Level) -> bool:
    """Return whether pinned containers alone are set apart, as CRI-O does to turn off their load balancing."""
    if not (cpus := parse_list(tree.settings[level.path].get("cpuset.cpus.exclusive", ""))):
        return False
    states = {state for each in level.containers if each.pinned for state in partitions_of(node, each)}
    return cpus <= node.pinned and (
        bool(states & {"root", "isolated"}) or (level.role == "above" and not node.is_whole)
    )


def _shown(name: str, text: str) -> str:
    is_size = name.startswith(("memory.", "hugetlb.")) and text.isdecimal() and 1024 <= amount_in(text) < float("inf")
    return f"{text} ({size(int(text))})" if is_size else text or "empty"


def _is_crios_scope(path: str) -> bool:
    return "/crio-" in path and path.endswith(".scope")


def _remedy(tree: CgroupTree, level: Level, path: str, name: str, text: str, write: str) -> str:
    """Name who has changed a container's file, where that is known."""
    if level.role == "container":
        has_crun = f"{path}/container" in tree.settings
        kind = {"cpuset.cpus": "not-as-checkpointed", "cpuset.mems": MEMORY_DRIFT}.get(name, "")
        if repair := grant_of(level.containers[0]).pinner.remedies.get(kind):
            return f"{repair}. Until then, {write}"
        if name == "cpu.max" and text.startswith("1000 ") and has_crun and level.containers[0].pinned:
            return f"{UPGRADE_CRUN}. Until then, {write}"
        if (name, text) == ("memory.oom.group", "0") and _is_crios_scope(path):
            return KEEP_OOM_GROUP
    return f"{WHO_DID_IT}, and {write}"


def _difference(
    node: Reading, tree: CgroupTree, level: Level, path: str, name: str, text: str, promise: Promise
) -> Cause:
    controller, inside = name.partition(".")[0], [each.name for each in level.containers]
    offender, victims = f"{name} of {level.name}", list(inside)
    evidence = f"is {_shown(name, text)}, and {promise.source} makes it {_shown(name, promise.value)}"
    value = promise.value
    if promise is _NO_DEVICE_LIMIT:
        device, *limits = text.partition(";")[0].split()
        value = " ".join([device, *(f"{it.partition('=')[0]}=max" if "=" in it else "max" for it in limits)])
    remedy = _remedy(tree, level, path, name, text, f'write "{value}" to {tree.file(path, name)}')
    explains: Callable[[Cause], bool] | None = None
    if name == "cpuset.cpus" and level.role == "container" and not level.containers[0].pinned:
        victims += (each.name for each in node.victims_on(level.containers[0].cgroup.cpus))
        explains = either(symptoms("not-exclusive", of=victims), symptoms("stolen-time", by=inside))
    elif name == "cpuset.mems":
        explains = symptoms("remote-memory", of=victims)
    elif controller == "cpuset":
        reach = [each.name for it in level.containers for each in node.victims_on(it.cgroup.cpus)]
        moved = [it.name for it in level.containers if it.pinned and it.cgroup.cpus != it.checkpointed]
        explains = either(symptoms(*PINNING, of=reach), symptoms(*_INTRUSIONS, *_IN_TIME, of=moved))
    elif controller == "cpu":
        explains = symptoms("throttled", "wrong-quota", of=victims) if "max" in name or "quota" in name else None
    elif controller in ("memory", "io"):
        explains = symptoms("reclaim", "swap", "io-wait", of=victims)
    return cause(node, f"wrong-{controller}-value", offender, victims, evidence, remedy, explains=explains)


def _controllers_off(node: Reading, tree: CgroupTree, level: Level, off: set[str]) -> Iterator[Observation]:
    """Yield a cause at the highest level that lacks a controller by which a promise is kept."""
    needed = ["cpu", "memory", "pids", *(["cpuset"] if node.settings.policy == "static" or node.pinned else [])]
    have = {name.partition(".")[0] for name in tree.settings[level.path]}
    above = parent_of(level.path)
    for controller in (each for each in needed if each not in have and level.role != "sandbox"):
        if not any(f"{controller} {each}" in off for each in (above, ROOT)):
            if tree.legacy or controller not in tree.usage.get(ROOT, {}).get("cgroup.controllers", "").split():
                off.add(f"{controller} {ROOT}")
                yield Gap(f"the kernel has no {controller} controller for pods")
            else:
                file, names = tree.file(above, "cgroup.subtree_control"), [each.name for each in level.containers]
                evidence = f"is off for {level.name}, so that nothing of it is enforced"
                remedy = f'write "+{controller}" to {file}, restart the kubelet, and recreate the pods'
                explains = symptoms(*PINNING, *_INTRUSIONS, *_IN_TIME, of=names) if controller == "cpuset" else None
                yield cause(
                    node,
                    "controller-off",
                    f"the {controller} controller in {above}",
                    names,
                    evidence,
                    remedy,
                    explains=explains,
                )
        off.add(f"{controller} {level.path}")


def _judged(node: Reading) -> list[str]:
    return [each.name for each in node.examined if not is_misplaced(node, each)]


AS_ALLOCATED = Check(
    id="AUDIT-09",
    then="every cgroup from a container up to the root holds what was allocated, and no other limit",
    expected="containers whose cgroups hold what was allocated",
    kinds={f"wrong-{name}-value": rank for name, rank in KINDS.items()} | {"wrong-*-value": 48, "controller-off": 9},
    observe=_differences,
    examines=_judged,
    about="pods",
    probes=[CGROUP_TREE],
    explaining=True,
    drawn=False,
)
