import pytest

from motionatlas_dagster.workspace import Workspace
from tests.bench.kit import Bench, reading_judge
from tests.server import Server


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / "motionatlas.toml").write_text("[models]\nretry_seconds = 0\nattempts = 2\nreply_attempts = 2\n")
    monkeypatch.setenv("MOTIONATLAS_HOME", str(home))
    return Workspace(home)


@pytest.fixture
def server():
    with Server(lambda seen: reading_judge(seen) if seen.schema else "It moves left.") as running:
        yield running


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "bench")
