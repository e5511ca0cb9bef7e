"""How much a checkpoint gains on the model that it was trained from."""

from collections.abc import Iterator
from dataclasses import astuple, replace

from motionatlas_dagster.bench.contestants import checkpoint_key
from motionatlas_dagster.bench.evaluation import (
    IN_ITS_UNITS,
    SCORED,
    Evaluation,
    benchmark_scores,
    judgments,
    predictions,
    scoring_stage,
)
from motionatlas_dagster.bench.metrics import paired_difference
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, JUDGMENTS, PREDICTIONS, Judged
from motionatlas_dagster.context import CheckResult, Context, Run, StageContext, StageSpec, Work
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.errors import MotionAtlasError
from motionatlas_dagster.models.card import read_card
from motionatlas_dagster.models.local_files import find_model
from motionatlas_dagster.runner.work import Unit
from motionatlas_dagster.store.table import Partition
from motionatlas_dagster.training.tables import GAINS, Gain
from motionatlas_dagster.training.watch import checkpoints_folder


def _scores_of_the_base(context: StageContext) -> list[tuple[StageSpec, Partition]]:
    base = _base_of(Evaluation(context))
    return [(spec, base.context.partition) for spec in (predictions, judgments, benchmark_scores)] if base else []


def no_regression(context: Context) -> CheckResult:
    """The checkpoint is not significantly worse than its base: the 95% interval of its gain is not wholly below 0."""
    gain = next(context.tables.rows(GAINS, context.partition), None)
    if gain is None or gain.gain_high is None:
        return True, "", {"compared": False}
    figures = {"base": gain.base, "gain": gain.gain, "low": gain.gain_low, "high": gain.gain_high}
    return gain.gain_high >= 0, f"it scores less than {gain.base} on the same {gain.questions} questions", figures


@scoring_stage(
    reads=[BENCHMARK_SCORES, JUDGMENTS, PREDICTIONS, *SCORED],
    writes=[GAINS],
    settings=["score", "models.local", "checkpoints"],
    prerequisites=_scores_of_the_base,
    warnings=[no_regression],
    version=2,
)
def checkpoint_gains(context: StageContext) -> Work:
    """The checkpoint's score less its base's, paired by question. A run scores the base first, if it has not been."""
    own, units = Evaluation(context), []
    if base := _base_of(own):
        name, sides = base.context.partition["checkpoint"], (own.judged(), base.judged())
        card = read_card(checkpoints_folder(context.workspace) / context.partition["checkpoint"])
        clear = context.partition["benchmark"] in card.data.get("clear_of", ()) if card else None
        stamp = digest(name, clear, [[astuple(replace(row, error="")) for row in side] for side in sides])
        units.append(Unit("gain", "", stamp, (name, clear, *sides)))
    return Work(_gain, IN_ITS_UNITS, units=units.copy, partition=own.partition(GAINS))


def is_current(run: Run, checkpoint: str, benchmark: str) -> bool:
    """Its score and its gain are both complete, and of today's weights, questions, judge and settings."""
    context = run.context({"benchmark": benchmark, "checkpoint": checkpoint})
    return Evaluation(context).is_current() and context.pending(checkpoint_gains(context)).is_current


def _base_of(own: Evaluation) -> Evaluation | None:
    """By its card, or else its adapter's configuration, or else the settings."""
    workspace, key = own.context.workspace, own.context.partition["checkpoint"]
    folder, named = checkpoints_folder(workspace) / key, None
    if folder.is_dir():
        card, files = read_card(folder), find_model(str(folder))
        named = card.base if card else files.base.name if files.base else None
    if not (named := named or own.context.settings.checkpoints.base):
        return None
    beside = workspace.home / typed_path(named.removeprefix("local:"))
    as_written = ":" in named or "/" not in named
    base = checkpoint_key(workspace, str(beside) if beside.is_dir() else named if as_written else f"local:{named}")
    return None if base == key else Evaluation(own.context.at({**own.context.partition, "checkpoint": base}))


def _gain(payload: tuple[str, bool | None, list[Judged], list[Judged]]) -> Iterator[Gain]:
    base, clear, ours, theirs = payload
    if errors := [row.error for row in ours + theirs if row.classification == "failed"]:
        raise MotionAtlasError(f"{len(errors)} questions have no result for it or for {base}: {errors[0]}")
    difference = paired_difference(ours, theirs)
    metric = "f1" if "f1" in difference.metrics else "accuracy"
    gain, base_score = difference.metrics[metric], getattr(difference.second, metric)
    yield Gain(base, metric, difference.questions, base_score, gain.value, gain.low, gain.high, clear)
