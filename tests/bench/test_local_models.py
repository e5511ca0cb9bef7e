"""Tiny models of the real classes. Their weights are random, so these show that every question gets a result."""

import pytest

from motionatlas_dagster.bench.tables import PREDICTIONS
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.models.local import LocalBackend
from motionatlas_dagster.models.protocol import Reply
from motionatlas_dagster.review.boards import leaderboards
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.warehouse import database as warehouse
from tests.bench.kit import evaluate, outcomes
from tests.models.tiny import save_tiny


def test_a_checkpoint_folder_is_scored_by_either_kind_of_local_judge(workspace, bench, tmp_path):
    for kind, folder in (("smolvlm", workspace.home / "checkpoints/run-1"), ("bart", tmp_path / "nli")):
        save_tiny(kind, folder)
    small = "score.frames=2", "score.max_new_tokens=4", "score.max_samples=1"
    for judge in (tmp_path / "nli", workspace.home / "checkpoints/run-1"):
        evaluation = evaluate(workspace, bench.folder, "run-1", f"local:{judge}", *small)
        assert outcomes(evaluation) in (["correct"], ["wrong"], ["miss"]), evaluation.judged()
    assert evaluation.partition(PREDICTIONS)["checkpoint"] == "run-1"
    with pytest.raises(InputError, match="cannot be shown a video"):
        evaluate(workspace, bench.folder, tmp_path / "nli")


def test_captions_of_each_length_are_scored_apart_and_the_usual_one_ranks_with_remote_models(
    workspace, server, bench, monkeypatch
):
    save_tiny("smolvlm", workspace.home / "checkpoints/run-1")
    limits = []
    monkeypatch.setattr(
        LocalBackend, "send", lambda _, asked: limits.append(asked.question.max_new_tokens) or Reply("Hm.")
    )
    # The first is what an earlier release stored by default. The server's captions are right, and the others are not.
    for scored, changes in (("run-1", ["score.max_new_tokens=256"]), ("run-1", []), (server.model(), [])):
        evaluate(workspace, bench.folder, scored, server.model(), *changes)
    assert sorted(set(limits)) == [256, 1024]
    with warehouse.connect(workspace) as connection:
        ranks = connection.sql("SELECT variant, rank FROM leaderboard WHERE checkpoint = 'run-1'").fetchall()
    assert sorted(ranks) == [("default", 1), ("max_new_tokens=1024", 2)]
    (board,) = leaderboards(Tables(workspace.store))
    assert [name for name, _ in board.scores] == ["openai-simulated", "run-1", "run-1 (max_new_tokens=256)"]
