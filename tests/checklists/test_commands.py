import json
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from motionatlas_dagster.bench.build.ablation import ARMS, Ablation
from motionatlas_dagster.bench.build.scripted import scenes_benchmark
from motionatlas_dagster.bench.released import read_released
from motionatlas_dagster.cli.app import app
from motionatlas_dagster.context import Run
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.runner.workers import Inline
from tests.checklists.conftest import NO_CAPTIONER, build
from tests.engine import simulated
from tests.server import SERVER_ERROR, Server


def answer(seen):
    """The engine's simulated model, which says "left" of everything, and a judge that reads only sideways travel."""
    if "<description>" not in seen.prompt:
        return simulated.answer(seen)
    caption, _, question = seen.prompt.partition("</description>")
    caption = caption.replace("sweeps to", "").replace(" quickly", "")
    said = [way for way in ("left", "right") if f"s to the {way}" in caption]
    wanted = f"It moves to the {said[0]}." if len(said) == 1 and "which way" in question else "not mention"
    return {"answer": next(line[0] for line in question.splitlines() if wanted in line)}


@pytest.fixture
def command(workspace, monkeypatch):
    monkeypatch.setenv("MOTIONATLAS_HOME", str(workspace.home))
    monkeypatch.setattr(Run, "video_workers", lambda self, settings: Inline())

    def invoke(*words, sets=()):
        options = [word for text in ("models.retry_seconds=0.001", *sets) for word in ("--set", text)]
        return CliRunner().invoke(app, [*map(str, words), *options], catch_exceptions=False)

    return invoke


@pytest.fixture(scope="module")
def goes_right(tmp_path_factory):
    folder = scenes_benchmark(tmp_path_factory.mktemp("released"), [19])
    assert any(
        mcq.options[mcq.answer_index].text.endswith("s to the right.") for mcq in read_released(folder).questions
    )
    return folder


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_checklist_builds_through_dagster_exports_and_never_overwrites_an_export(command, tmp_path):
    result = command("checklist", "toys", "--out", tmp_path / "out", "--json", sets=NO_CAPTIONER)
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["model_calls"], summary["entities"]) == (0, 0, 2)
    assert summary["dropped"] == {"plain motion (in descriptions)": 1}
    assert summary["questions"] == len(read_released(tmp_path / "out").questions)
    with pytest.raises(InputError, match="not an empty folder"):
        command("checklist", "toys", "--out", tmp_path / "out")


def test_each_arm_switches_off_its_own_part_and_no_question_is_paid_for_twice(command, goes_right):
    with Server(answer) as server:
        first = json.loads(command("ablate", goes_right, "--model", server.model(), "--json").stdout)
        again = command("ablate", goes_right, "--model", server.model())
    arms = {row["arm"]: row for row in first["arms"]}
    assert list(arms) == list(ARMS)
    assert {name: (row["correct"], row["wrong"]) for name, row in arms.items()} == {
        name: (0, 1) if name in ("no_measurements", "paper") else (1, 0) for name in ARMS
    }
    assert arms["paper"]["against_full"]["accuracy"]["value"] == pytest.approx(-1 / arms["paper"]["total"])
    assert max(Counter(seen.key for seen in server.requests).values()) == 1
    assert Counter(seen.schema_name for seen in server.requests)["GlobalCaption"] == 1
    assert first["model_calls"] == server.calls
    assert again.stdout.rstrip().endswith(" 0 model calls.")
    texts = {name: Path(row["captions"]).read_text() for name, row in arms.items()}
    assert texts["paper"] != texts["no_measurements"] != texts["full"] != texts["no_crop"]


def test_ablating_a_source_leaves_its_own_tables_alone(command, workspace):
    build(workspace)
    before = files_in(workspace.home / "tables")
    with Server(answer) as server:
        result = command("ablate", "toys", "--arm", "no_bootstrap", "--model", server.model())
    assert result.exit_code == 0
    assert "favours the arms" in result.stderr
    assert files_in(workspace.home / "tables") == before
    assert not any("orange balloon" in seen.prompt for seen in server.requests), "it is not in the checklist"


def test_a_failed_arm_is_incomplete_and_not_a_score_of_zero(command, goes_right):
    with Server(lambda seen: SERVER_ERROR if seen.schema_name == "Narrative" else answer(seen)) as server:
        result = command("ablate", goes_right, "--arm", "full", "--model", server.model(), "--json")
    (row,) = json.loads(result.stdout)["arms"]
    assert (result.exit_code, row["accuracy"], row["failed"]) == (1, None, row["total"])
    assert "failed in narratives" in result.stderr


def test_an_arm_with_nothing_to_say_misses_every_question(command, goes_right):
    with Server(answer) as server:
        sets = ("caption.enabled=false", "measure.enabled=false")
        result = command("ablate", goes_right, "--arm", "full", "--model", server.model(), "--json", sets=sets)
    (row,) = json.loads(result.stdout)["arms"]
    assert (result.exit_code, row["accuracy"], row["miss"]) == (0, 0, row["total"])


def test_an_unknown_arm_is_refused_before_any_work(workspace):
    with pytest.raises(InputError, match="no_bootstrap"):
        Ablation(Run(workspace), "scenes").arms(["no_boot"])
    assert not (workspace.home / "benchmarks").exists()
