"""A score as one JSON value, and as the three files that the released evaluator writes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from motionatlas_dagster.bench.evaluation import Evaluation
from motionatlas_dagster.bench.files import jsonl_bytes
from motionatlas_dagster.bench.metrics import SCOPES, breakdown
from motionatlas_dagster.bench.public.exam import PublicExam
from motionatlas_dagster.bench.scoring import ChecklistExam, with_released_roles
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, Judged, Score
from motionatlas_dagster.models.card import read_card
from motionatlas_dagster.store.blobs import write_atomically

METRICS = ("accuracy", "recall", "precision", "weighted_score", "f1")


def figures_of(score: Score) -> dict[str, Any]:
    values = asdict(score)
    counts = {name: values[name] for name in ("total", "correct", "wrong", "miss", "failed", "videos", "complete")}
    bounds = {name: [values[f"{name}_low"], values[f"{name}_high"]] for name in METRICS}
    intervals = {name: None if None in ends else ends for name, ends in bounds.items()}
    answered = {"answered": score.total - score.failed}
    return counts | answered | {name: values[name] for name in METRICS} | {"intervals": intervals}


def labels_of(evaluation: Evaluation) -> dict[str, Any]:
    labels = evaluation.partition(BENCHMARK_SCORES)
    return {**labels, "frames": int(labels["frames"]), "model": evaluation.contestant.name}


def summary_of(evaluation: Evaluation, judged: Sequence[Judged]) -> dict[str, Any]:
    overall, *parts = breakdown(judged)
    summary = labels_of(evaluation) | figures_of(overall)
    for scope in SCOPES:
        summary[f"by_{scope}"] = {part.name: figures_of(part) for part in parts if part.scope == scope}
    summary["failures"] = dict(Counter(row.error for row in judged if row.classification == "failed").most_common(20))
    if isinstance(exam := evaluation.exam, ChecklistExam):
        asked = [(row, exam.questions[row.question_id]) for row in judged]
        summary["released_rule"] = {
            "questions_with_other_roles": [mcq.id for _, mcq in asked if with_released_roles(mcq) != mcq],
            "questions_with_other_outcome": [
                mcq.id
                for row, mcq in asked
                if row.judge_index is not None and mcq.outcome(row.judge_index) != row.released_classification
            ],
        }
    summary["notes"] = _notes(evaluation, judged, summary)
    return summary


def write_outputs(evaluation: Evaluation, judged: Sequence[Judged], summary: dict[str, Any], folder: Path) -> None:
    """A failed row has an `error`, and is never given a verdict."""
    predictions, reasons = evaluation.predictions()
    numbered = isinstance(evaluation.exam, ChecklistExam)
    captions = [
        {
            "sample_id": int(case.id) if numbered else case.id,
            "video_path": case.video,
            "model": evaluation.contestant.name,
            "setting": summary["grounding"],
            "pred_caption": row.text if row else "",
            "sampled_frame_indices": row.shown_frames if row else [],
            "highlighted_frame_indices": row.outlined_frames if row else [],
            "error": "" if row else reasons.get(case.id, "not predicted yet"),
        }
        for case in evaluation.cases
        for row in [predictions.get(case.id)]
    ]
    verdicts = [
        {
            "id": row.question_id,
            **{name: value for name, value in asdict(row).items() if name not in ("question_id", "video", "error")},
            "sample_id": int(row.sample_id) if numbered else row.sample_id,
            "video_path": row.video,
            "judge_model": summary["judge"],
            "judge_answer": "" if row.judge_index is None else ascii_uppercase[row.judge_index],
            "is_correct": None if row.classification in ("failed", "measured") else row.classification == "correct",
            "judge_error": row.error,
        }
        for row in judged
    ]
    # The captions that were scored may be this very file, with fields of the user's own.
    if str((folder / "captions.jsonl").resolve()) != evaluation.contestant.target:
        write_atomically(folder / "captions.jsonl", jsonl_bytes(captions))
    write_atomically(folder / "judge_predictions.jsonl", jsonl_bytes(verdicts))
    write_atomically(folder / "metrics.json", json.dumps(summary, indent=2).encode() + b"\n")


def _notes(evaluation: Evaluation, judged: Sequence[Judged], summary: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the number."""
    predictions, contestant = evaluation.predictions()[0].values(), evaluation.contestant
    rule = summary.get("released_rule", {})
    sparse = summary["grounding"] == "overlay_all"
    counted = {
        "Captions that stop at score.max_new_tokens": sum(row.cut_off for row in predictions),
        "Samples with an outline on fewer than half of their frames": sum(
            sparse and 2 * len(row.outlined_frames) < len(row.shown_frames) for row in predictions
        ),
        "Questions with an option whose role the released evaluator guesses otherwise (see score.roles)": len(
            rule.get("questions_with_other_roles", ())
        ),
        "Results that would differ under the released evaluator's rule": len(
            rule.get("questions_with_other_outcome", ())
        ),
        "Questions whose answers came from this engine, which favours its own narratives": sum(
            contestant.kind == "narratives" and row.key_origin in ("model", "measurement") for row in judged
        ),
    }
    notes = [f"{text}: {count}." for text, count in counted.items() if count]
    if isinstance(evaluation.exam, PublicExam) and evaluation.exam.part:
        notes.append(f"This score covers {evaluation.exam.part}.")
    if contestant.target == evaluation.context.settings.models.judge and evaluation.exam.needs_judge:
        notes.append("The model judged its own captions. To rank models, give them all one --judge.")
    card = read_card(Path(contestant.target.removeprefix("local:"))) if contestant.target.startswith("local:") else None
    if card and summary["benchmark"] not in card.data.get("clear_of", ()):
        notes.append(
            f"It may have been trained on these very videos: {summary['benchmark']} was not registered at the time. "
            "Register it, and train again."
        )
    return notes
