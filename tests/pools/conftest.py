import pytest

from tests.standin.inspector import Inspectors


@pytest.fixture
def inspectors(monkeypatch):
    return Inspectors(monkeypatch)


@pytest.fixture
def write(tmp_path):
    """Each file is a new one, since a run reads a manifest only once."""

    def write(content):
        path = tmp_path / f"file-{len(list(tmp_path.iterdir()))}.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
