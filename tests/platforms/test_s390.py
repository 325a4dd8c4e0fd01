"""On s390 a CPU's caches are L1d, L1i, L2d and L2i. So `index3` is no L3."""

import pytest

from support.bundles.bundle import open_bundle
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY
from support.node.probe import SCRIPTS
from tests.bundles.archives import write
from tests.bundles.public import capture
from tests.cpu.machines import LAB
from tests.platforms.hosts import LocalShell
from tests.standin.inspector import SYSTEM, sysfs

SOCKETS = (frozenset(range(6)), frozenset(range(6, 12)))


def machine(levels):
    files = sysfs(LAB)
    for cpu in LAB.online:
        for index, level in enumerate(levels):
            folder = f"{SYSTEM}/cpu/cpu{cpu}/cache/index{index}"
            shared = {3: "0-5" if cpu < 6 else "6-11", 4: "0-11"}.get(level, cpu)
            files |= {f"{folder}/level": level, f"{folder}/shared_cpu_list": shared}
    return files


def in_bundle(path):
    (source,) = open_bundle(path).nodes.values()
    return TOPOLOGY.of(source.files())


@pytest.mark.parametrize(
    ("levels", "caches"),
    [
        ((1, 1, 2, 2), ()),
        ((1, 1, 2, 2, 3, 4), SOCKETS),
        ((1, 1, 2, 3), SOCKETS),
        ((1, 2, 3, 4), SOCKETS),
        ((1, 1, 2), ()),
    ],
)
def test_the_l3_caches_are_those_of_level_3(tmp_path, levels, caches):
    shell = LocalShell(tmp_path)
    write(shell.root, machine(levels))
    printed = shell.run("sh", "-c", (SCRIPTS / "library.sh").read_text() + TOPOLOGY.text)
    assert TOPOLOGY.of(NodeFiles(printed)).l3_caches == in_bundle(shell.root).l3_caches == caches


def test_a_reading_without_levels_has_them_at_index3(tmp_path):
    files = {path: text for path, text in machine((1, 1, 2, 3)).items() if not path.endswith("level")}
    assert in_bundle(write(tmp_path, files)).l3_caches == SOCKETS


@pytest.mark.parametrize("name", ["ghw/linux-s390x-snapshot.tar.gz", "hwloc/20s390-2g6s4c.tar.bz2"])
def test_a_real_machine_shows_no_l3_cache(name):
    assert in_bundle(capture(name)).l3_caches == ()
