from pathlib import Path

import pytest


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """Saves a file in the working folder, so that messages name it briefly."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="my.yaml"):
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
