"""Each fact about a node's tuning passes and fails, from the probe's output and from a copy of the same files."""

import os
import re
from pathlib import Path

import pytest

from support.errors import BadInput, NotRun
from support.facts.pci_devices import shares_a_switch
from support.facts.profile import FACTS
from support.node import globs, tuning
from tests.bundles.archives import write
from tests.tuning.machines import CPU, captured, copied, live, matcher, node_with_tuning, probed, server, verdict

HEADINGS = {
    "sysctls": "name | value",
    "files": "path | line | value",
    "host settings": "setting | value",
    "CPU settings": "setting | CPUs | value",
    "services": "service | state",
}


def table(kind, row):
    """`kind` is a phrase, with the table's heading after a colon unless it is the usual one."""
    phrase, _, heading = kind.partition(": ")
    return matcher(phrase, heading or HEADINGS[phrase], row)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write(tmp_path_factory.mktemp("server"), server())


@pytest.fixture(scope="module")
def sources(root):
    return {"capture": captured(root), "copy": copied(root)}


@pytest.mark.parametrize(
    ("kind", "start", "good", "bad", "finding"),
    [
        ("sysctls", "vm.stat_interval", "at least 10", "at least 11", "vm.stat_interval at '10', not at least 11"),
        ("sysctls", "kernel/sched_rt_runtime_us", "at most -1", "950000", "at '-1', not 950000"),
        ("sysctls", "kernel.sem", "32000  1024 500", "32000", "at '32000 1024 500'"),
        ("files", "/proc/meminfo | SwapTotal", "0", "(not set)", "SwapTotal in /proc/meminfo at '0'"),
        ("files", "/sys/devices/virtual/workqueue/cpumask |", "7", "3", "at '00000000,00000007', not 3"),
        ("files", "/sys/kernel/mm/transparent_hugepage/enabled |", "never", "always", "at 'never'"),
        ("host settings", "transparent huge pages", "never", "one of always, madvise", "pages never, not one of"),
        ("host settings", "KSM", "off", "on", "has KSM off"),
        ("host settings", "swap", "off", "on", "has swap off"),
        ("host settings", "real-time kernel", "yes", "no", "kernel yes"),
        ("host settings", "kernel taint", "4096", "0", "taint 4096"),
        ("host settings", "clock source", "tsc", "hpet", "source tsc"),
        ("host settings", "tuned profile", "realtime", "(not set)", "profile realtime"),
        ("host settings", "turbo", "off", "on", "turbo off"),
        ("host settings", "BIOS version", "from 2.9 to 2.14", "at least 2.15", "version 2.14.1"),
        ("host settings", "microcode", "at least 0x2b000590", "at least 0x2c000000", "microcode 0x2b000603"),
        ("CPU settings", "governor", "unreserved | performance", "all | performance", "powersave on CPUs 0-1, not"),
        ("CPU settings", "energy bias", "| 6", "reserved | 0", "bias 6 on CPUs 0-1"),
        ("CPU settings", "energy bias", "2-3 | 6", "2-4 | 6", "does not have CPU 4 online"),
        ("CPU settings", "idle latency", "2-3 | at most 2", "| at most 20", "latency 133 on CPUs 0-1, not"),
        ("CPU settings", "resume latency limit", "3 | 0", "2-3 | at most 5", "(not set) on CPU 2, not"),
        ("CPU settings", "new interrupts", "2-3 | off", "| off", "on on CPUs 0-1"),
        ("CPU settings", "irqbalance", "3 | off", "unreserved | off", "on on CPU 2,"),
        ("CPU settings", "work queues", "3 | off", "unreserved | off", "on on CPU 2,"),
        ("CPU settings", "RPS", "1,3 | off", "| off", "on on CPUs 0,2,"),
        ("CPU settings", "load balancing", "2-3 | off", "| off", "on on CPUs 0-1"),
        ("services", "stall*", "running", "stopped", "service stall* running"),
        ("services", "ptp4l.service", "stopped", "running", "service ptp4l.service stopped"),
        ("processes: process | policy | priority", "stalld | fifo", "10", "at least 11", "priority 10 for process"),
        ("processes: process | count", "ptp4l", "0", "", "has no process ptp4l"),
        ("network interfaces: interface | driver | VFs", "ens* | ice", "8", "16", "VFs 8 for interface ens1f0"),
        ("network interfaces: interface | receive queues", "ens1f0", "2", "at least 4", "queues 2"),
        ("network interfaces: interface | RPS CPUs | XPS CPUs", "ens1f0", "0,2 | 0", "(not set) | 0", "RPS CPUs 0,2"),
        ("PCI devices: device | link", "", "10de:* | full", "class 02 | full", "degraded for device 0000:03:00.0"),
        ("PCI devices: device | link speed | link width", "8086:1593 | 16", "8", "16", "link width 8"),
        ("PCI devices: device | count | driver", "0000:05:00.*", "1 | nvme", "2 | nvme", "has 1 of device"),
        ("PCI devices: device | ACS", "", "class 02 | on", "class 03 | off", "ACS mixed"),
        ("PCI devices: device | ACS", "class 0108", "off", "on", "ACS off"),
    ],
)
def test_a_fact_passes_and_fails(sources, kind, start, good, bad, finding):
    start = start and f"{start} | "
    for node in sources.values():
        assert verdict(table(kind, start + good), node) == ""
        assert finding in verdict(table(kind, start + bad), node)


def test_a_gpu_and_a_card_share_a_switch_and_a_disk_does_not(sources):
    for node in sources.values():
        assert verdict(shares_a_switch("10de:*", "class 02"), node) == ""
        assert "under a PCIe switch with 0000:05:00.0" in verdict(shares_a_switch("class 01", "class 02"), node)
        assert "under a PCIe switch with 0000:03:00.0" in verdict(shares_a_switch("class 02", "class 02"), node)
        assert verdict(shares_a_switch("class 12", "class 02"), node) == "a has no device class 12"


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("sysctls", "kernel.nmi_watchdog | (not set)"),
        ("files", f"/{CPU}/cpu[0-9]*/power/energy_perf_bias | | 6"),
        ("host settings", "wake-up latency limit | (not set)"),
        ("CPU settings", "energy preference | | (not set)"),
        ("CPU settings", "cpuset partition | 2-3 | isolated"),
        ("network interfaces: interface | driver", "lo | (not set)"),
    ],
)
def test_what_a_copy_may_lack_passes_only_in_a_capture(sources, kind, row):
    assert verdict(table(kind, row), sources["capture"]) == ""
    assert verdict(table(kind, row), sources["copy"]).startswith("not run: the bundle lacks")


def test_a_wrong_file_fails_beside_one_that_is_not_captured(sources):
    rows = ("/sys/module/a/parameters/b | | (not set)", f"/{CPU}/cpu*/cpufreq/scaling_governor | | performance")
    for node in sources.values():
        assert verdict(matcher("files", HEADINGS["files"], rows[0]), node).startswith("not run: the bundle lacks")
        assert "at 'powersave'" in verdict(matcher("files", HEADINGS["files"], *rows), node)


def test_a_profile_passes_on_its_node_and_nowhere_in_a_capture_without_tuning(sources):
    empty = node_with_tuning(lambda *_: tuning.Tuning(""))
    for fact in FACTS[6:-1]:
        rows = list(map(fact.cells, fact.rows_of(sources["capture"])))
        assert rows and verdict(fact.matcher(rows), sources["capture"]) == ""
        for row in rows:
            assert verdict(fact.matcher([row]), empty).startswith("not run: the bundle lacks"), row


def test_idle_states_count_unless_a_limit_rules_them_out(root, tmp_path):
    printed, at_most = probed(root, *tuning.CAPTURED), table("CPU settings", "idle latency | | at most 20")
    assert verdict(at_most, node_with_tuning(lambda *_: tuning.Tuning(f"{printed}latency\t2\n"))) == ""
    assert "not run: a shows no idle states" in verdict(at_most, live(tmp_path))
    assert verdict(at_most, live(tmp_path, arguments=["idle=poll"])) == ""


def test_firmware_is_what_ethtool_says(root):
    card = table("network interfaces: interface | firmware", "ens1f0 | at least 4.40")
    assert "not run: `ethtool -i ens1f0`" in verdict(card, copied(root))
    for version, finding in (("4.40 0x8001c967 1.3534.0", ""), ("4.9 0x1", "has firmware 4.9 0x1")):
        write(root, {"sos_commands/networking/ethtool_-i_ens1f0": f"driver: ice\nfirmware-version: {version}"})
        assert verdict(card, copied(root)).removeprefix("a ").partition(" for")[0] == finding


def test_this_machines_own_kernel_is_read():
    value = int(Path("/proc/sys/vm/stat_interval").read_text())
    assert verdict(table("sysctls", f"vm.stat_int* | {value}"), live("/")) == ""
    assert f"at '{value}'" in verdict(table("sysctls", f"vm.stat_interval | {value + 1}"), live("/"))


def test_no_secret_leaves_the_node_or_reaches_a_capture(root, sources):
    printed = probed(root, *tuning.CAPTURED)
    assert re.findall(r"hush\d", printed) == ["hush2"] and "hush" not in tuning.Tuning(printed).dump
    assert "at '(redacted)'" in verdict(table("sysctls", "kernel.poweroff_cmd | x"), live(root))
    assert "redacted" in verdict(table("sysctls", "kernel.poweroff_cmd | x"), sources["capture"])


def test_a_glob_reads_no_file_that_is_closed_private_large_or_a_pipe(tmp_path):
    names = {"rom": "hush", "private": "hush", "large": "x" * 2**20, "a b'$(touch x)": 1, "blank": "", "tail": b"2"}
    folder = write(tmp_path / "sys/a", names)
    (folder / "private").chmod(0o600)
    os.mkfifo(folder / "pipe")
    answer = tuning.Tuning(printed := probed(tmp_path, "/sys/a/*"))
    assert "hush" not in printed and not (tmp_path / "x").exists()
    assert [answer.text(f"/sys/a/{name}") for name in (*list(names)[3:], "pipe")] == ["1", "", "2", None]
    for name in list(names)[:3]:
        with pytest.raises(NotRun, match=f"{name} is not read"):
            answer.text(f"/sys/a/{name}")


@pytest.mark.parametrize(
    "glob",
    """
    /proc/*/environ /proc/1/root/etc/shadow /proc/kmsg /proc/cmdline /proc/k* /proc/sys/vm/stat_refresh /etc/shadow
    /proc/sys/fs/*/status /sys/kernel/*/trace_pipe /sys/*/debug/x /sys/../etc/shadow /sys/class/.*/x /sys/a/$(id)
    /sys/a;b /sys/**/x /sys/class/*/*/*/* /sys/class/nvme/*/dhchap_secret /sys/power/wakeup_count /sys/firmware/ibft/x
    """.split(),  # noqa: SIM905
)
def test_a_path_that_may_be_secret_or_act_is_refused_without_a_node(glob):
    with pytest.raises(BadInput):
        table("files", f"{glob} | | 1")


def test_a_capture_keeps_no_glob_that_leads_into_a_closed_folder():
    for query in (each for each in tuning.CAPTURED if each not in tuning.RECORDS):
        globs.require_readable(query)


@pytest.mark.parametrize(
    ("kind", "row", "cause"),
    [
        ("sysctls", "swappiness | 1", "not the name of a sysctl"),
        ("sysctls", "vm.swappiness | <= 10", "write a value"),
        ("host settings", "clocksource | tsc", "did you mean clock source"),
        ("host settings", "swap | disabled", "it is one of on, off"),
        ("CPU settings", "idle latency | | at most 20us", "a number of microseconds"),
        ("CPU settings", "governor | isolated | performance", "write all, reserved, unreserved"),
        ("services", "fstrim.timer | stopped", "not the name of a systemd service"),
        ("processes: process | count", "systemd-journald | 0", r"write systemd-journal\*"),
        ("PCI devices: device | count", "3b:00.0 | 0", "write its ids"),
    ],
)
def test_a_mistake_is_refused_without_a_node(kind, row, cause):
    with pytest.raises(BadInput, match=cause):
        table(kind, row)
