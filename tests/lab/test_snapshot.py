import os
import stat

import pytest

from lab.control import snapshot
from lab.control.snapshot import Snapshot
from lab.state import State


@pytest.fixture
def state(tmp_path):
    state = State(tmp_path / "current")
    state.folder.mkdir()
    return state


def taken(state, inputs):
    saved = Snapshot(state, inputs)
    (saved.folder / "keys").mkdir(parents=True)
    for name in ("worker-1.memory", "worker-1.qcow2"):
        (saved.folder / name).write_text("as it was")
    return saved


def test_a_snapshot_serves_only_the_lab_that_it_was_taken_of(state):
    taken(state, ["two nodes"])
    assert Snapshot(state, ["two nodes"]).is_usable()
    assert not Snapshot(state, ["one node"]).is_usable()


def test_use_does_not_prolong_the_life_of_its_certificates(state):
    saved = taken(state, 1)
    long_ago = saved.folder.stat().st_mtime - snapshot.LIFETIME_SECONDS - 1
    os.utime(saved.folder / "keys", (long_ago, long_ago))
    saved.lay_out()
    assert not saved.is_usable()


def test_a_resumed_lab_is_private_and_never_writes_to_the_snapshots_disks(state):
    saved = taken(state, 1)
    saved.lay_out()
    (state.folder / "worker-1.qcow2").write_text("changed")
    assert (saved.folder / "worker-1.qcow2").read_text() == "as it was"
    assert stat.S_IMODE(state.folder.stat().st_mode) == 0o700


def test_a_snapshot_is_not_trusted_over_a_disk_that_was_evicted_and_built_again(state, tmp_path):
    (disk := tmp_path / "images.qcow2").touch()
    os.utime(disk, (0, 0))
    (Snapshot(state, 1, [disk]).folder / "keys").mkdir(parents=True)
    assert Snapshot(state, 1, [disk]).is_usable()
    disk.unlink()
    disk.touch()
    assert not Snapshot(state, 1, [disk]).is_usable()
