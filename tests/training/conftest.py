import pytest

from tests.command import Command
from tests.models.tiny import save_tiny


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    return lambda family: root / family if (root / family).exists() else save_tiny(family, root / family)


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path / "home")
