import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.control import fingerprint
from lab.errors import LabError
from lab.guest import hardware
from lab.shape.model import Cpu, Shape
from lab.shape.scaling import scaled
from lab.shape.slots import Grid
from tests.lab.machines import CHIPLETS, HEAD, HYBRID, INTERLEAVED, lscpu
from tests.lab.test_options import parse


@pytest.fixture
def like(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def options(text, *more):
        (tmp_path / "lscpu.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return parse(f"--like={tmp_path}/lscpu.txt", *more)

    return options


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            lscpu(HYBRID),
            "1 socket, 1 NUMA node, 1 L3 cache, 4 cores of 2 threads and 8 cores of 1 thread, siblings such as 0 and 1",
        ),
        (lscpu(CHIPLETS), "2 sockets, 2 NUMA nodes, 4 L3 caches, 8 cores of 2 threads, siblings such as 0 and 8"),
        (
            lscpu(INTERLEAVED, offline=[30]),
            "2 sockets, 2 NUMA nodes, 2 L3 caches, 7 cores of 2 threads and 1 core of 1 thread, "
            "siblings such as 0 and 8, CPU 14 offline",
        ),
        (
            lscpu([(core, core // 2, node, core) for core, node in enumerate([0, 1, 2, 33, 34, 45, 72, 73])]),
            "4 sockets, 8 NUMA nodes, 8 L3 caches, 8 cores of 1 thread",
        ),
        (
            HEAD + "".join(f"{cpu},{core},0,,,{cpu},{cpu},{cpu},0\n" for cpu, core in enumerate("01234012")),
            "1 socket, 1 NUMA node, 1 L3 cache, 8 cores of 1 thread",
        ),
        (
            HEAD + "".join(f"{cpu},{cpu // 2},0,0,,{cpu},{cpu},{cpu // 2},0\n" for cpu in range(4)),
            "1 socket, 1 NUMA node, 1 L3 cache, 2 cores of 2 threads, siblings such as 0 and 1",
        ),
        (
            HEAD.replace("Socket", "Cluster") + "0,0,0,0,,0,0,0,0\n1,1,1,0,,1,1,1,1\n",
            "2 sockets, 1 NUMA node, 2 L3 caches, 2 cores of 1 thread",
        ),
        (
            HEAD + "0,0,0,0,,0,0,0,0\n1,1,0,0,,1,1,1\n",
            "1 socket, 1 NUMA node, 2 L3 caches, 2 cores of 1 thread",
        ),
        (
            "# CPU,Core,Socket,Node,,L1d:L1i:L2\n0,0,0,,,0:0:0\n1,1,0,,,1:1:1\n2,,,,,\n",
            "1 socket, 1 NUMA node, 1 L3 cache, 2 cores of 1 thread, CPU 2 offline",
        ),
    ],
    ids=[
        "hybrid",
        "chiplets",
        "one offline",
        "gaps in the NUMA numbers",
        "two types of Arm core",
        "an L1 cache for each thread",
        "clusters",
        "a core without L3",
        "no NUMA, no L3, --all",
    ],
)
def test_a_machine_is_scaled_down_and_the_lab_says_what_it_kept(like, capfd, text, kept):
    assert str(like(text).shape) == kept
    assert f"each node gets {kept}\n" in "".join(capfd.readouterr())


def test_cpus_that_alternate_between_sockets_still_do(like):
    assert [cpu.socket for cpu in like(lscpu(INTERLEAVED), "--max-cpus=8").shape.cpus] == [0, 1] * 4


def test_a_file_as_it_was_saved_reads_like_a_clean_one(like):
    saved = "\ufeff$ lscpu -p\r\n" + lscpu(HYBRID).replace("\n", " \r\n") + "\r\n"
    assert like(saved).shape == like(lscpu(HYBRID)).shape


def test_a_file_that_powershell_saved_reads_like_a_clean_one(like):
    assert like(lscpu(HYBRID).replace("\n", "\r\n").encode("utf-16")).shape == like(lscpu(HYBRID)).shape


def test_the_table_of_lscpu_e_reads_like_the_list_of_lscpu_p(like):
    rows = [
        f"{cpu:3} {node:4} {socket:6} {core:4} {core}:{core}:{core}:{l3}   yes 3400,0000 800,0000"
        for cpu, (core, socket, node, l3) in enumerate(INTERLEAVED)
    ]
    rows[30] = " 30    -      -    - -    no    -    -"
    table = "\n".join(["CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE MAXMHZ MINMHZ", *rows])
    assert like(table).like == like(lscpu(INTERLEAVED, offline=[30])).like


def test_another_machine_makes_another_lab(like):
    one, other = (fingerprint.of(like(lscpu(cpus))) for cpus in (HYBRID, CHIPLETS))
    assert fingerprint.differences(one, other) == ["--like"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not the output of `lscpu -p`"),
        ("Architecture: x86_64\nCPU(s): 8\n", "is not the output of `lscpu -p`"),
        (HEAD + "0,0,0,0,,0,0,0,0\n1,1,0", r"lscpu.txt:6: expected a value for each of cpu,core"),
        (HEAD + "0,x,0,0,,0,0,0,0\n", r"lscpu.txt:5: expected a number below 8192 in the column core \(found 'x'\)"),
        (lscpu(HYBRID) * 2, "lscpu.txt:41: CPU 0 is listed twice"),
        (HEAD + "#" * 2**24, "larger than 16 MiB"),
        (lscpu(HYBRID[:1]), "from 2 to 96 CPUs, and this one would have 1"),
        (lscpu([(n, n, n, n) for n in range(97)]), "this one would have 97"),
    ],
    ids=range(8),
)
def test_a_file_that_gives_no_node_is_refused(like, text, message):
    with pytest.raises(LabError, match=message):
        like(text)


def test_like_excludes_the_options_that_it_replaces(like):
    with pytest.raises(LabError, match="leave out --cores"):
        like(lscpu(HYBRID), "--cores=2")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("--max-cpus=8", "give both"),
        ("--small-cores=3", "from 0 to 2"),
        ("--l3-caches=4", "at most 3"),
        ("--offline-cpus=0", "CPU 0 cannot"),
        ("--offline-cpus=12", "CPUs 1 to 11 can be offline"),
        ("--offline-cpus=1-11", "needs 2 online CPUs"),
        ("--offline-cpus=1-99999999999", "at most 96 CPUs"),
        ("--cpuless-numa-nodes=63", "would have 65"),
        ("--numa-distances=10,21", "2 rows of 2"),
        ("--numa-distances=10,10/21,10", "from 11 to 255"),
        ("--hugepages=4M=1", "is not 2M=COUNT"),
        ("--hugepages=1G=1", "add --memory 8192M"),
        ("--hugepages=2M=1000", "add --memory 8000M"),
        ("--pci-devices=0,2", "no NUMA node 2"),
        ('--kernel-args=a="b', "open quote"),
        ("--sockets=3 --cores=10 --threads=3 --l3-caches=9", "QEMU cannot address 3 sockets x 9 L3"),
        ("--kubernetes-mirror=https://me:secret@mirror.test", "no login in it"),
    ],
)
def test_a_node_that_cannot_be_built_is_refused(argv, message):
    with pytest.raises(LabError, match=message):
        parse(*argv.split())


def test_uneven_cores_are_single_cpus_in_an_even_grid():
    arguments = hardware.qemu_arguments(parse("--sockets=1", "--cores=2", "--small-cores=1"))
    assert arguments[1] == "1,maxcpus=4,sockets=1,cores=2,threads=2"
    assert [each.partition("die-id=0,")[2] for each in arguments if "socket-id" in each] == [
        "core-id=0,thread-id=1",
        "core-id=1,thread-id=0",
    ]


def test_split_siblings_are_listed_first_threads_first():
    options = parse("--siblings=split", "--hugepages=2Mi=8", "--kernel-args=nohz_full=2-5")
    table = hardware.madt(Grid(options.shape))
    apic_ids = [entry[3] for entry in struct.iter_unpack("<BBBBI", table[8 : 8 + 12 * 8])]
    assert apic_ids == [0, 2, 4, 8, 10, 12, 1, 3, 5, 9, 11, 13]
    assert hardware.kernel_arguments(options) == "acpi_apic_instance=2 hugepagesz=2M hugepages=0:8,1:8 nohz_full=2-5"


@st.composite
def machines(draw):
    cores = draw(st.lists(st.tuples(*[st.integers(0, 2)] * 3, st.integers(1, 4)), min_size=1, max_size=60))
    cpus = [
        Cpu(socket, l3, core, socket * 3 + node)
        for core, (socket, l3, node, threads) in enumerate(cores)
        for _ in range(threads)
    ]
    return Shape(tuple(draw(st.permutations(cpus))))


def kinds(shape):
    return {(shape.cpus[core[0]].numa_node, len(core)) for core in shape.cores}


@given(machines(), st.integers(2, 32))
def test_scaling_keeps_every_size_of_core_in_every_numa_node(machine, most):
    small = scaled(machine, most)
    assert kinds(small) == kinds(machine)
    assert len(small.cpus) <= max(most, len(scaled(machine, 1).cpus))


@given(machines())
def test_each_cpu_gets_a_slot_of_its_own_among_its_siblings(machine):
    grid = Grid(machine)
    assert grid.apic_id(grid.used[0]) == 0
    assert len(set(map(grid.apic_id, grid.used))) == len(machine.cpus)
    assert len({slot[:3] for slot in grid.used}) == len(machine.cores)
    assert sorted(index for node in grid.numa_nodes() for index in node) == list(range(len(grid.slots)))
