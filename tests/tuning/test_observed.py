"""Each table gives the values that it has seen, on a pass too."""

import pytest

from support.facts.huge_pages import has_huge_pages
from support.facts.kernel_arguments import has_kernel_arguments, lacks_kernel_argument
from support.facts.kubelet_settings import has_kubelet_settings
from support.facts.labels import has_label
from support.facts.pci_devices import shares_a_switch
from support.facts.processors import has_processors
from support.facts.scales import Numbers
from support.facts.sightings import seen_of_each
from support.facts.values import Scale, Wanted
from support.facts.versions import has_versions
from support.findings import Measurement
from tests.pools.test_configuration import configured
from tests.tuning.machines import CPU, captured, copied
from tests.tuning.test_facts import root, table  # noqa: F401


def last(expectation, node):
    judgement = expectation.judge(node)
    assert any(each.wrong for each in judgement.observed) == bool(judgement.findings)
    assert {each.node for each in judgement.observed} == {"a"}
    return f"{(each := judgement.observed[-1]).name}: {each.value}", each.measurement


@pytest.mark.parametrize(
    ("kind", "row", "told", "measurement"),
    [
        ("sysctls", "vm.stat_interval | at least 11", "vm.stat_interval: 10", Measurement(10, least=11)),
        (
            "files",
            "/proc/meminfo | MemTotal | from 1 to 2k",
            "MemTotal in /proc/meminfo: 1000",
            Measurement(1000, "", 1, 2000),
        ),
        ("files", f"/{CPU}/cpu*/cpufreq/*governor | | performance", "powersave (2 files), performance (2 files)", None),
        ("host settings", "BIOS version | at least 2.9", "BIOS version: 2.14.1", None),
        (
            "CPU settings",
            "idle latency | 2-3 | at most 2",
            "idle latency of CPUs 2-3: 2 µs (CPU 2), 0 µs (CPU 3)",
            Measurement(2, "µs", most=2),
        ),
        ("services", "stalld | running", "service stalld: running", None),
        ("processes: process | priority", "stalld | 10", "priority of process stalld: 10", None),
        ("network interfaces: interface | driver", "ens9 | ice", "count of interface ens9: 0", Measurement(0, least=1)),
        ("PCI devices: device | link width", "8086:1593 | at least 16", ": 8 lanes", Measurement(8, "lanes", 16)),
    ],
)
def test_a_row_about_tuning(root, kind, row, told, measurement):  # noqa: F811
    text, found = last(table(kind, row), copied(root))
    assert text.endswith(told) and found == measurement


@pytest.mark.parametrize(
    ("matcher", "told", "measurement"),
    [
        (has_kernel_arguments([{"argument": "hugepages=at least 8"}]), "hugepages=16", Measurement(16, least=8)),
        (has_kernel_arguments([{"argument": "hugepages"}], no_others=True), "rootpw: rootpw=(redacted)", None),
        (has_kernel_arguments([{"argument": "rootpw=(any)"}]), "rootpw: rootpw=(redacted)", None),
        (lacks_kernel_argument("idle=poll"), "kernel argument idle: (not set)", None),
        (has_huge_pages([{"size": "2Mi", "pages": "at most 9"}]), "2Mi in all: 32", Measurement(32, most=9)),
        (has_label("pool=telco"), "label pool: (not set)", None),
        (has_versions([{"component": "kubelet", "version": "at least 1.30"}]), "kubelet: v1.34.3", None),
        (has_processors([{"property": "online CPUs", "value": "at least 4"}]), "CPUs: 0-11", Measurement(12, least=4)),
        (
            has_kubelet_settings([{"setting": "cpuManagerReconcilePeriod", "value": "at most 1m"}]),
            "cpuManagerReconcilePeriod: 10s",
            Measurement(10, "s", most=60),
        ),
    ],
)
def test_a_row_about_configuration(matcher, told, measurement):
    text, found = last(matcher, configured("hugepages=16 rootpw=hush", cpuManagerReconcilePeriod="10s"))
    assert text.endswith(told) and found == measurement


def test_devices_under_one_switch_are_counted(root):  # noqa: F811
    assert last(shares_a_switch("10de:*", "class 02"), captured(root))[0].endswith(": 1 of 1")


def test_a_pass_shows_no_secret(root):  # noqa: F811
    (observed,) = table("files", "/proc/sys/kernel/poweroff_cmd | | (any)").judge(copied(root)).observed
    assert (type(observed.value), observed.value) == (str, "(redacted)")


def test_ten_thousand_files_give_one_short_value_with_the_wrong_one_first():
    by_value = {str(number): [number] for number in range(10_000)}
    observed = seen_of_each("x", by_value, Wanted.of("at most 9998", Numbers(), "x"), lambda _: "1 file")
    assert observed.value == "9999 (1 file), 0 (1 file), 1 (1 file), 2 (1 file), and 9,996 more"
    assert (observed.wrong, observed.measurement) == (True, Measurement(9999, most=9998))


def test_a_share_has_its_unit_and_text_has_no_number():
    wanted = Wanted.of("at most 10%", Scale(), "x")
    assert (wanted.measure(["5%"]), wanted.measure(["much", None])) == (Measurement(5, "%", most=10), None)
