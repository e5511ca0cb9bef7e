import pytest

from tests.command import Command
from tests.engine import simulated
from tests.server import Server


@pytest.fixture
def server():
    with Server(simulated.answer) as running:
        yield running


@pytest.fixture
def motionatlas(tmp_path):
    # The odd name is on purpose: it passes through SQL, a glob and Dagster's configuration.
    command = Command(tmp_path / "Zoë's data [1]")
    command.configure("[models]\nretry_seconds = 0.001")
    return command
