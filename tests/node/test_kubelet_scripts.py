"""stage_kubelet.sh and switch_kubelet.sh, as KubeletControl drives them."""

import json

import pytest

from support.errors import SuiteError
from support.node.kubelet_control import KubeletRolledBack, NoRoomOnDisk, PinnedPodArrived, SysfsWrite
from support.node.record import record_of
from support.node.restore import restore_kubelet
from tests.node.machine import CHECKPOINTS, CONFIG, CPU, FOLDER
from tests.standin.builders import run_on

STATIC = {"cpuManagerPolicy": "static"}
UID = "0c1d2e3f-0000-4000-8000-123456789abc"
ONLINE = f"{CPU}/cpu11/online"
OFFLINE = SysfsWrite(ONLINE, "0", ONLINE, "1")
IRQ = "/proc/irq/24/smp_affinity_list"
UNIT = "/etc/systemd/system/kubelet.service.wants/nodespec-after-boot.service"


@pytest.fixture
def target(server):
    run = run_on(server, timeout_scale=0.1)
    yield run.targets[0]
    run.workspace.leases.release()


@pytest.fixture
def control(target):
    return target.kubelet.control


def restore(target):
    target.refresh()
    target.kubelet.forget_settings()
    return restore_kubelet(target, record_of(target.node).kubelet)


def arrival(qos=""):
    """A script by which somebody's pod starts."""
    return f"mkdir -p /proc/7; echo 0::/kubepods/{qos}pod{UID}/app > /proc/7/cgroup\n"


def pinning():
    return arrival() + f"echo '\"{UID}\"' > {CHECKPOINTS[0]}\n"


def test_a_switch_writes_the_settings_while_the_kubelet_is_stopped_and_drops_its_checkpoints(machine, control):
    original = machine[CONFIG]
    machine.on("stop", f"cp {CONFIG} /var/at-stop")
    machine.on("start", f"cp {CONFIG} /var/at-start")
    control.switch(STATIC)
    assert (machine["/var/at-stop"], json.loads(machine["/var/at-start"])) == (original, STATIC)
    assert [path for path in (*CHECKPOINTS, f"{FOLDER}/pending") if path in machine] == []


def test_the_original_bytes_and_mode_return_after_several_switches(machine, target, control):
    machine.path(CONFIG).chmod(0o640)
    original = machine[CONFIG]
    control.switch(STATIC)
    control.switch({"cpuCFSQuota": False})
    assert json.loads(machine[CONFIG]) == {"cpuManagerPolicy": "none", "cpuCFSQuota": False}
    assert restore(target) == []
    assert (machine[CONFIG], machine.path(CONFIG).stat().st_mode & 0o777) == (original, 0o640)
    assert FOLDER not in machine


def test_a_plain_restart_keeps_the_settings_and_the_checkpoints(machine, control):
    original = machine[CONFIG]
    control.restart()
    assert machine["/var/systemctl.log"].splitlines()[:2] == ["stop kubelet.service", "start kubelet.service"]
    assert (machine[CONFIG], [machine[path] for path in CHECKPOINTS]) == (original, ["{}", "{}"])


def test_the_node_puts_the_original_back_when_the_kubelet_exits(machine, control):
    original = machine[CONFIG]
    with pytest.raises(KubeletRolledBack, match="invalid configuration") as error:
        control.switch({"broken": True})
    assert error.value.exited
    assert (machine[CONFIG], "/proc/100" in machine) == (original, True)


def test_and_when_no_confirmation_comes(machine, control):
    original = machine[CONFIG]
    machine["/etc/time-flies"] = ""
    with pytest.raises(KubeletRolledBack) as error:
        control.switch(STATIC)
    assert not error.value.exited
    assert machine[CONFIG] == original


@pytest.mark.parametrize("script", [pinning(), arrival()], ids=["pinned", "guaranteed"])
def test_a_pod_that_arrives_while_the_kubelet_stops_cancels_the_switch(machine, control, script):
    original = machine[CONFIG]
    machine.on("stop", script)
    with pytest.raises(PinnedPodArrived, match=UID):
        control.switch(STATIC)
    assert (machine[CONFIG], "/proc/100" in machine, CHECKPOINTS[0] in machine) == (original, True, True)


def test_a_burstable_one_does_not(machine, control):
    machine.on("stop", arrival("burstable/"))
    control.switch(STATIC)
    assert json.loads(machine[CONFIG]) == STATIC


def test_the_original_is_not_put_back_under_a_pinned_pod(machine, target, control):
    control.switch(STATIC)
    machine.on("stop", pinning())
    with pytest.raises(SuiteError, match="a is not restored"):
        restore(target)
    assert (json.loads(machine[CONFIG]), UID in machine[CHECKPOINTS[0]]) == (STATIC, True)


def test_nor_over_somebodys_edit(machine, target, control):
    control.switch(STATIC)
    machine[CONFIG] = "maxPods: 7\n"
    with pytest.raises(SuiteError, match=f"somebody has edited {CONFIG}"):
        restore(target)
    assert (machine[CONFIG], f"{FOLDER}/original/1" in machine) == ("maxPods: 7\n", True)


def test_a_full_disk_cancels_the_switch(machine, control):
    machine.path("/var/lib/kubelet/.nodespec-room").symlink_to("/dev/full")
    with pytest.raises(NoRoomOnDisk, match="the disk is full at /var/lib/kubelet"):
        control.switch(STATIC)
    assert "/var/systemctl.log" not in machine


def test_a_reboot_is_watched_by_a_unit_that_the_restore_removes(machine, target, control):
    machine["/var/restarts"] = "0"
    machine.on(
        "reboot",
        f"ls {UNIT} > /var/armed; cd {FOLDER}; read -r token < pending; echo $token 1 > stopped",
    )
    control.reboot()
    assert machine["/var/armed"].strip() == UNIT
    restore(target)
    assert list(machine.path("/etc/systemd/system").iterdir()) == []


@pytest.fixture
def tuned(machine):
    """What an owner has bound to CPU 11, with a kernel that resets it all when that goes offline."""
    values = {
        IRQ: "11\n",
        "/sys/class/net/eth0/queues/tx-0/xps_cpus": "800\n",
        "/sys/fs/resctrl/ran/cpus_list": "10-11\n",
        f"{CPU}/cpu11/cpufreq/scaling_governor": "performance\n",
        f"{CPU}/cpu11/cpuidle/state2/disable": "1\n",
    }
    for path, value in (values | {ONLINE: "1\n", "/sys/fs/cgroup/cpuset.cpus.effective": "0-11\n"}).items():
        machine[path] = value
    machine.add_thread(20, "11")
    resets = "".join(f"echo 0 > {path}; " for path in values)
    resets += "printf 'Cpus_allowed_list:\\t0-10\\n' | tee /proc/2?/task/*/status"
    machine.on("start", f"if grep -q 0 {ONLINE}; then {resets}; fi")
    return values


def test_what_an_offline_cpu_resets_is_put_back(machine, target, control, tuned):
    control.restart(OFFLINE)
    assert (machine[ONLINE], machine[IRQ], machine.affinity(20)) == ("0\n", "0\n", "0-10")
    restore(target)
    assert (machine[ONLINE], {path: machine[path] for path in tuned}, machine.affinity(20)) == ("1\n", tuned, "11")


def test_also_by_the_node_alone_if_its_kubelet_exits(machine, control, tuned):
    machine["/etc/on-start"] += machine.moved(f"; ! grep -q 0 {ONLINE} || rmdir /proc/100")
    with pytest.raises(KubeletRolledBack):
        control.restart(OFFLINE)
    assert (machine[ONLINE], machine[IRQ], machine.affinity(20)) == ("1\n", "11\n", "11")


def test_only_a_thread_that_was_bound_is_bound_again(machine, target, control, tuned):
    machine["/sys/fs/cgroup/pod/cpuset.cpus.effective"] = "2-11\n"
    machine.add_thread(21, "2-11", "/pod")
    machine.add_thread(22, "11", flags=0x04200040)  # One of the kernel's own for that CPU.
    machine.add_thread(23, "11")
    control.restart(OFFLINE)
    machine.add_thread(23, "0-10", started=6)  # Another thread has its id by now.
    restore(target)
    assert list(map(machine.affinity, (20, 21, 22, 23))) == ["11", "0-10", "0-10", "0-10"]


def test_an_interrupt_that_is_gone_or_a_later_boot_is_left_alone(machine, target, control, tuned):
    control.restart(OFFLINE)
    machine.path(IRQ).unlink()
    control.revert()
    assert (IRQ in machine, machine.affinity(20)) == (False, "11")
    control.restart(OFFLINE)
    machine["/proc/sys/kernel/random/boot_id"] = "second\n"
    restore(target)
    assert machine.affinity(20) == "0-10"


def test_what_the_kernel_refuses_is_no_clean_restore_and_is_tried_again(machine, target, control, tuned):
    control.restart(OFFLINE)
    machine["/etc/taskset-fails"] = ""
    with pytest.raises(SuiteError, match=r"refuses to take back 11 for /proc/20/task/20\. "):
        restore(target)
    machine.path("/etc/taskset-fails").unlink()
    machine[IRQ] = "3\n"  # The owner's, since.
    assert restore(target) == []
    assert (machine.affinity(20), machine[IRQ], FOLDER in machine) == ("11", "3\n", False)


PROGRAM, NEWER, STATE = "/var/bin/kubelet", "/var/bin/newer", "/var/lib/kubelet/allocated_pods_state"


@pytest.fixture
def programs(machine):
    machine[PROGRAM], machine[NEWER], machine[STATE] = "old", "new", "of the old"
    machine.on("start", f"! grep -q new {PROGRAM} || echo new | tee {STATE} > /var/lib/kubelet/further_state")


def assert_not_upgraded(machine):
    assert (machine[PROGRAM], machine[NEWER], machine[STATE]) == ("old", "new", "of the old")
    assert "/var/lib/kubelet/further_state" not in machine and "/proc/100" in machine


def test_an_upgrade_keeps_the_checkpoints_and_is_undone_with_the_old_kubelets_state(machine, target, control, programs):
    control.upgrade(PROGRAM, NEWER)
    assert (machine[PROGRAM], machine[STATE], machine[CHECKPOINTS[0]]) == ("new", "new\n", "{}")
    assert restore(target) == []
    assert_not_upgraded(machine)
    assert FOLDER not in machine


def test_the_node_undoes_an_upgrade_by_itself_when_no_confirmation_comes(machine, control, programs):
    machine["/etc/time-flies"] = ""
    with pytest.raises(KubeletRolledBack):
        control.upgrade(PROGRAM, NEWER)
    assert_not_upgraded(machine)


def test_a_cancelled_upgrade_is_not_made_at_the_next_restart(machine, control, programs):
    machine.on("stop", pinning())
    with pytest.raises(PinnedPodArrived):
        control.upgrade(PROGRAM, NEWER)
    machine.on("stop", "")
    machine.path("/proc/7/cgroup").unlink()
    control.restart()
    assert_not_upgraded(machine)
