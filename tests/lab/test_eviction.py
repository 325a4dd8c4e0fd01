"""Each entry takes a little over 1M. Other processes use them, since a process keeps all that it has asked for."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from lab import cache, eviction, paths
from lab.errors import LabError

MIB = 2**20
USER = """
import os, subprocess, sys
from lab import cache

def entry(name, inputs=None):
    return cache.folder(name, inputs, lambda target: (target / "data").write_bytes(os.urandom(2**20)))

def wait():
    print(flush=True)
    sys.stdin.read()
"""
LAYERS = "entry('disk', str(entry('debian') / 'root.qcow2'))"


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@contextmanager
def during(code):
    command, pipe = [sys.executable, "-c", USER + code], subprocess.PIPE
    with subprocess.Popen(command, cwd=paths.PACKAGE.parent, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() == b"\n"
        yield process
        process.communicate()


def after(code):
    with during(f"{code}; wait()"):
        pass


def kept(entries):
    eviction.trim(int((entries + 0.5) * MIB))
    return sorted(folder.name.partition("-")[0] for folder in paths.cache_folder().glob("*-*"))


def test_what_has_gone_unused_for_longest_goes_first_and_no_more_than_need_be():
    after("entry('a'); entry('b'); entry('c')")
    after("entry('a')")
    assert [kept(entries) for entries in (3, 2, 1, 0)] == [["a", "b", "c"], ["a", "c"], ["a"], []]


def test_a_layer_goes_before_the_one_below_it_though_it_was_used_later():
    after(f"{LAYERS}; entry('new')")
    assert [kept(entries) for entries in (2, 1)] == [["debian", "new"], ["new"]]


def test_entries_of_an_older_cache_have_no_record_and_keep_all_that_they_may_be_built_on():
    after(LAYERS)
    shutil.rmtree(cache.record_of("any").parent)
    assert kept(1) == ["debian"]


def test_what_a_starting_lab_has_gathered_stays_whatever_the_limit(capsys):
    after("entry('other')")
    with during(f"{LAYERS}; wait()"):
        assert kept(0) == ["debian", "disk"]
        assert "the cache keeps 2M, more than NODESPEC_LAB_CACHE_SIZE" in capsys.readouterr().err
    assert kept(0) == []


def test_a_lab_that_outlives_its_starter_keeps_its_entries():
    with during(f"{LAYERS}; subprocess.Popen(['cat'], pass_fds=cache.descriptors()); print()") as starter:
        assert starter.wait() == 0
        assert kept(0) == ["debian", "disk"]


def test_a_build_stays_while_it_runs_and_its_remains_go_once_it_is_killed():
    with during("cache.folder('half', 1, lambda to: ((to / 'data').write_bytes(os.urandom(2**20)), wait()))") as build:
        assert kept(0) == ["half"]
        build.kill()
    assert kept(0) == []


def test_the_modules_of_go_are_evicted_and_what_is_not_the_labs_is_not(tmp_path):
    after("(modules := cache.use(cache.GO_MODULES)).mkdir(); (modules / 'data').write_bytes(os.urandom(2**20))")
    for folder in (paths.cache_folder() / "my-notes", tmp_path / "elsewhere"):
        folder.mkdir()
        (folder / "data").write_bytes(os.urandom(MIB))
    (paths.cache_folder() / f"linked-{cache.digest(1)}").symlink_to(tmp_path / "elsewhere")
    assert kept(0) == ["linked", "my"]


def test_use_leaves_the_entry_itself_as_it_was_built():
    built = cache.folder("thing", 1, bool).stat()
    assert cache.folder("thing", 1, bool).stat().st_mtime_ns == built.st_mtime_ns


@pytest.mark.parametrize(("text", "size"), [("", 20 * 2**30), ("500M", 500 * MIB), ("1Ti", 2**40), ("0G", 0)])
def test_the_limit(monkeypatch, text, size):
    monkeypatch.setenv(eviction.VARIABLE, text)
    assert eviction.limit() == size


@pytest.mark.parametrize("text", ["20", "-1G", "much"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, text):
    monkeypatch.setenv(eviction.VARIABLE, text)
    with pytest.raises(LabError, match=f"NODESPEC_LAB_CACHE_SIZE: '{text}' is not a size such as 20G"):
        eviction.limit()
