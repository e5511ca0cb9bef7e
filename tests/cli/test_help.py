import re

import pytest
import typer
from typer.testing import CliRunner

from motionatlas_dagster.cli.app import app

COMMANDS = typer.main.get_command(app).commands


def without_layout(text):
    return re.sub(r"[\s`│]", "", text)


@pytest.mark.parametrize("name", ["score", "train", "run"])
def test_help_shows_text_in_square_brackets(name, monkeypatch):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 300)
    shown = without_layout(CliRunner().invoke(app, [name, "--help"]).output)
    texts = [each.help for each in COMMANDS[name].params]
    assert any("[" in text for text in texts)
    assert [text for text in texts if without_layout(text) not in shown] == []


def test_every_argument_and_option_is_explained():
    assert [(name, each.name) for name, command in COMMANDS.items() for each in command.params if not each.help] == []
