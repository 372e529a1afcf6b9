import shutil

import pytest
from release.usage import STORED


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    """Each test runs in a fresh copy of what the release stored."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
