"""`profile --import`, of PerformanceProfiles and tuned profiles."""

import re

import pytest

from support.errors import BadInput
from support.facts.imports.formats import feature_from
from support.run.feature_file import read_feature
from support.vocabulary import needs_of
from tests.bundles.archives import write
from tests.bundles.public import capture
from tests.engine.specification import scenarios

PERFORMANCE = """\
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata: {name: ran}
spec:
  cpu: {reserved: "0,1", isolated: 2-11, balanceIsolated: false, offlined: 12}
  hugepages:
    defaultHugepagesSize: 1G
    pages: [{size: 1G, count: 4, node: 1}, {size: 2M, count: 128}]
  numa: {topologyPolicy: single-numa-node}
  realTimeKernel: {enabled: true}
  globallyDisableIrqLoadBalancing: true
  additionalKernelArgs: [idle=poll, rootpw=hush]
  nodeSelector: {pool: ran}
  net: {userLevelNetworking: true}
  workloadHint: {realTime: false}
"""
BASE = """\
[sysctl]
vm.swappiness=60
kernel.numa_balancing=0
vm.max_map_count=>4096
[vm]
transparent_hugepages=always
[bootloader]
cmdline_base=quiet skew_tick=1
[service]
service.tuned=start
"""
OWN = """\
[main]
include=base, absent
[variables]
include=/etc/tuned/own-variables.conf
mask=${f:cpulist2hex:${isolated}}
[sysctl]
drop=kernel.numa_balancing
vm.swappiness = 10  # A comment.
[sysctl.arm]
type=sysctl
uname_regex=aarch64
vm.stat_interval=1
[vm]
replace=true
dirty_bytes=10%
[cpu]
governor=schedutil|ondemand
force_latency=5
[sysfs]
/sys/devices/virtual/workqueue/cpumask=${mask}
/sys/kernel/debug/sched/features=NO_TTWU_QUEUE
[irqbalance]
banned_cpus=${isolated},^3
[bootloader]
cmdline_less=-quiet
cmdline_own=+nohz_full=${isolated} x=${f:exec:touch:ran}
[service]
enabled=false
"""


def imported(path, folder):
    """Return the rows of a feature whose steps have all accepted their tables, and its comments."""
    scenarios()  # It loads the steps.
    (file := folder / "imported.feature").write_text(text := feature_from(path))
    parsed = read_feature(str(file)).walk_scenarios()
    assert all(map(needs_of, parsed))
    rows = {" ".join(filter(None, row.cells)) for each in parsed for row in each.steps[0].table}
    return rows, "\n".join(re.findall(r"# - (.*)", text))


def test_a_performance_profile(tmp_path):
    rows, left_out = imported(write(tmp_path, {"p.yaml": PERFORMANCE}) / "p.yaml", tmp_path)
    assert rows >= {
        *("reservedSystemCPUs 0-1", "memoryManagerPolicy Static", "cpuManagerPolicyOptions.full-pcpus-only true"),
        *("isolcpus=domain,managed_irq,2-11", "default_hugepagesz=1G", "idle=poll", "rootpw=(any)", "pool ran"),
        *("1Gi 4 1", "2Mi 128 all", "real-time kernel yes", "irqbalance off 2-11", "stalld running"),
        "/sys/devices/system/cpu/cpu12/online 0",
    }
    assert "spec.net: " in left_out and "workloadHint: it is an unknown field; did you mean workloadHints?" in left_out


def test_a_tuned_profile_is_merged_over_those_that_it_includes(tmp_path):
    write(tmp_path, {"base/tuned.conf": BASE, "own/tuned.conf": OWN, "own/own-variables.conf": "isolated=2-4"})
    rows, left_out = imported(tmp_path / "own", tmp_path)
    assert rows == {
        *("vm.swappiness 10", "vm.max_map_count at least 4096", "vm.dirty_ratio 10", "skew_tick=1", "nohz_full=2-4"),
        *("governor one of schedutil, ondemand", "wake-up latency limit at most 5", "irqbalance off 2,4"),
        "/sys/devices/virtual/workqueue/cpumask 0000001c",
    }
    assert sorted(map(int, re.findall(r"own/tuned.conf:(\d+)", left_out))) == [2, 11, 21, 26, 28]


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("p.yaml", PERFORMANCE.replace("2-11", "2-x"), "5: spec.cpu.isolated: '2-x' is not a CPU list"),
        ("p.yaml", PERFORMANCE.replace("2-11", "1-11"), "5: CPU 1 cannot be both"),
        ("p.yaml", PERFORMANCE.replace("2M", "3M"), "8: '3Mi' is not the size of a huge page"),
        ("p.yaml", PERFORMANCE.replace("single-numa-node", "single"), "9: spec.numa.topologyPolicy"),
        ("p.yaml", f"{PERFORMANCE}---\n{PERFORMANCE}", "17: a second PerformanceProfile"),
        ("p.yaml", "kind: Tuned", "1: the file has no PerformanceProfile. Of a Tuned"),
        ("p.yaml", "text", "1: expected a PerformanceProfile"),
        ("t.conf", "a=1", "1: expected a section"),
        ("t.conf", "[sysctl]\nvm.swappiness 1", "2: expected `name=value`"),
        ("t.conf", "[sysctl]\nvm.a=1\n vm.b=2", "2: the value of vm.a goes on in the next line"),
        ("t", "[vm]\n\ntransparent_hugepages=nevr", "3: transparent huge pages cannot be 'nevr'"),
        ("t.conf", "[irqbalance]\nbanned_cpus=a", "2: 'a' is not a list of CPUs"),
        ("t.conf", "[audio]\ntimeout=1", "1: the profile sets nothing"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause(tmp_path, name, text, error):
    with pytest.raises(BadInput, match=re.escape(f"{name}:{error}")):
        feature_from(write(tmp_path, {name: text}) / name)


def test_public_profiles_become_features(tmp_path):
    tuned = [each for each in capture("tuned").iterdir() if each.name not in ("default", "intel-sst")]
    profiles = [*tuned, *capture("performance-profiles").rglob("*.yaml")]
    assert len(profiles) > len(tuned) > 30
    assert [path for path in profiles if not imported(path, tmp_path)[0]] == []


def test_a_kernel_may_lack_what_the_profile_turns_off(tmp_path):
    write(tmp_path, {"base/tuned.conf": BASE})
    assert re.search(r"kernel.numa_balancing +\| one of 0, \(not set\)", feature_from(tmp_path / "base"))
