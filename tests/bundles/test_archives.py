"""Archives and folders are read in place, nothing leads out of them, and a bad one is refused with its cause."""

import gzip
import os
import tarfile

import pytest

from support.bundles import archives, tree
from support.bundles.bundle import open_bundle
from support.bundles.tree import Tree
from support.errors import BadInput
from tests.bundles.archives import Link, tar_of, write, zip_of

FORMS = ["folder", "a.zip", "a.tar.gz", "a.tar.xz", "a.tar.bz2"]
FILES = {f"sys/devices/file-{number}": os.urandom(600) for number in range(20)}


@pytest.mark.parametrize("form", FORMS)
def test_links_are_followed_as_if_the_bundle_were_the_root(tmp_path, form):
    (tmp_path / "outside").write_text("outside")
    files = {
        "real/file": b"0-3\n\0",
        "absolute": Link("/real/file"),
        "deep/relative": Link("../real"),
        "too-high": Link("../../../real/file"),
        "up": Link("../outside"),
        "out": Link(str(tmp_path / "outside")),
        "folder-out": Link(str(tmp_path)),
        "loop": Link("loop"),
    }
    bundle = Tree.at(write(tmp_path / form, files))
    assert {bundle.text(path) for path in ("absolute", "deep/relative/file", "too-high", "../real/file")} == {"0-3"}
    assert {bundle.text(path) for path in ("up", "out", "folder-out/outside", "../outside", "loop")} == {None}
    assert bundle.glob("folder-out/*") == []


@pytest.mark.parametrize("form", FORMS[1:3])
def test_a_name_that_leads_out_counts_from_the_top_and_nothing_is_written(tmp_path, form):
    path = write(tmp_path / form, {"../../escaped": "a", f"{tmp_path}/absolute": "b"})
    bundle = Tree.at(path)
    assert (bundle.text("escaped"), bundle.text(f"{tmp_path}/absolute")) == ("a", "b")
    assert list(tmp_path.iterdir()) == [path]


def test_a_pipe_in_a_folder_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert Tree.at(tmp_path).text("pipe") is None
    with pytest.raises(BadInput, match="neither a folder nor a regular file"):
        Tree.at(tmp_path / "pipe")


def test_a_terminal_gets_no_control_character_from_a_file(tmp_path):
    assert Tree.at(write(tmp_path, {"file": "a\x1b[2Jb\r"})).text("file") == "a?[2Jb"


@pytest.mark.parametrize("share", [0.3, 0.6, 0.999])
@pytest.mark.parametrize("form", FORMS[1:])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, form, share):
    path = write(tmp_path / form, FILES)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(BadInput, match=f"{form} is cut short or damaged"):
        Tree.at(path)


def test_a_plain_tar_that_ends_between_two_files_is_refused(tmp_path):
    (tmp_path / "a.tar").write_bytes(tar_of(FILES, "")[: 5 * 3 * tarfile.BLOCKSIZE])
    with pytest.raises(BadInput, match="lacks the mark of its end"):
        Tree.at(tmp_path / "a.tar")


def test_a_size_past_the_limit_is_refused_from_its_header(tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 5 << 30
    (tmp_path / "a.tgz").write_bytes(gzip.compress(member.tobuf()))
    with pytest.raises(BadInput, match="unpacks to more than 4 GiB"):
        Tree.at(tmp_path / "a.tgz")


@pytest.mark.parametrize("form", FORMS[1:3])
def test_too_many_files_are_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(archives, "MOST_FILES", 10)
    with pytest.raises(BadInput, match="has more than 10 files"):
        Tree.at(write(tmp_path / form, FILES))


@pytest.mark.parametrize("form", FORMS[:3])
def test_one_huge_file_is_refused_only_if_it_is_needed(tmp_path, monkeypatch, form):
    monkeypatch.setattr(tree, "MOST_IN_A_FILE", 100)
    bundle = Tree.at(write(tmp_path / form, {"large": "x" * 200, "small": "y"}))
    assert bundle.text("small") == "y"
    with pytest.raises(BadInput, match="large is larger than"):
        bundle.text("large")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Architecture: x86_64\n", "is not a tar or zip archive"),
        (zip_of({"notes.txt": "hello"}), "has no copy of a node's proc/ or sys/"),
        (tar_of({"a/" * 100 + "b": ""}), "64 levels"),
        (tar_of({f"{name}/proc/cmdline": "ro" for name in ("a/n", "b/n")}), "both .*a/n and .*b/n describe the node n"),
        (tar_of({"inner.tgz": tar_of(FILES)[:2000]}), "bundle/inner.tgz is cut short"),
    ],
    ids=range(6),
)
def test_what_is_no_bundle_is_named(tmp_path, content, message):
    (tmp_path / "bundle").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        open_bundle(tmp_path / "bundle")


def test_nodes_are_found_in_archives_inside_an_archive(tmp_path):
    inner = {f"case/{name}.tar.gz": tar_of({"top/proc/cmdline": "ro", "top/etc/hostname": name}) for name in "ab"}
    assert list(open_bundle(write(tmp_path / "case.zip", inner)).nodes) == ["a", "b"]
