import pytest


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PQC_HW_CACHE", str(tmp_path / "a cache"))
