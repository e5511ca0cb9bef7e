"""Tiny models of the real classes. Their weights are random, so these show that every question gets a result."""

import pytest

from motionatlas_dagster.bench.tables import PREDICTIONS
from motionatlas_dagster.errors import InputError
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
