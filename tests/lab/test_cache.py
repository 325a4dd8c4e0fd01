from pathlib import Path

import pytest

from lab import cache, locks, paths


@pytest.fixture(autouse=True)
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_an_entry_is_built_once_for_each_input() -> None:
    built: list[Path] = []
    first, again, other = (cache.folder("thing", inputs, built.append) for inputs in (1, 1, 2))
    assert first == again != other
    assert len(built) == 2


def test_an_interrupted_build_leaves_nothing() -> None:
    def interrupted(target: Path) -> None:
        (target / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.folder("thing", 1, interrupted)
    assert not list(paths.cache_folder().glob("thing*"))


def test_the_remains_of_a_killed_build_are_not_used() -> None:
    remains = paths.cache_folder() / f"thing-{cache.digest(1)}.partial"
    (remains / "half").mkdir(parents=True)
    entry = cache.folder("thing", 1, lambda target: (target / "whole").touch())
    assert [path.name for path in entry.iterdir()] == ["whole"]


def test_a_lock_is_held_only_inside_its_block(tmp_path: Path) -> None:
    lock = tmp_path / "lock"
    assert not locks.is_held(lock)
    with locks.holding(lock):
        assert locks.is_held(lock)
    assert not locks.is_held(lock)
