"""Scoring, by checkpoint and benchmark.

The judge, grounding and frame count name the stored tables, and the three assets must agree on them. So in the
launchpad they are set once, for the run: `resources.run.config.set: ["score.frames=8"]`.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any

import dagster as dg

from motionatlas_dagster.assets.factory import stage_asset
from motionatlas_dagster.assets.previews import ROWS, markdown_table, picture_of, sample_rows
from motionatlas_dagster.bench import evaluation
from motionatlas_dagster.bench.evaluation import Evaluation
from motionatlas_dagster.bench.tables import BENCHMARK_SCORES, JUDGMENTS, PREDICTIONS
from motionatlas_dagster.context import Context, Run
from motionatlas_dagster.store.table import Partition, Table

CHECKPOINTS = dg.DynamicPartitionsDefinition(name="checkpoints")
BENCHMARKS = dg.DynamicPartitionsDefinition(name="benchmarks")
PAIRS = dg.MultiPartitionsDefinition({"checkpoint": CHECKPOINTS, "benchmark": BENCHMARKS})


def pair_key(checkpoint: str, benchmark: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"checkpoint": checkpoint, "benchmark": benchmark})


def _partition_for(table: Table[Any]) -> Callable[[Any, Run], Partition]:
    def partition_of(key: dg.MultiPartitionKey, run: Run) -> Partition:
        return Evaluation.of(run, **key.keys_by_dimension).partition(table)

    return partition_of


def _predictions(context: Context) -> str:
    """The first sample as the model saw it, above the first captions."""
    rows, first = sample_rows(context, PREDICTIONS), next(context.tables.rows(PREDICTIONS, context.partition), None)
    if first is None or not first.shown_frames:
        return rows
    scored = Evaluation(context)
    case = next(case for case in scored.cases if case.id == first.sample_id)
    return f"{picture_of(scored.exam.pictures(case, scored.settings))}\n\n{rows}"


def _scores(context: Context) -> str:
    columns = ("scope", "name", "total", "failed", "accuracy", "recall", "precision", "weighted_score", "f1")
    rows = islice(context.tables.rows(BENCHMARK_SCORES, context.partition), 4 * ROWS)
    return markdown_table({name: getattr(row, name) for name in columns} for row in rows)


def every_question_scored(context: Context) -> tuple[bool, dict[str, Any]]:
    """No question lacks a caption or a verdict. Otherwise the score is stored as incomplete, and is not ranked."""
    overall = [row for row in context.tables.rows(BENCHMARK_SCORES, context.partition) if row.scope == "overall"]
    return bool(overall) and overall[0].complete, {"failed": sum(row.failed for row in overall)}


ASSETS = [
    stage_asset(
        evaluation.predictions,
        group="scoring",
        preview=_predictions,
        partitions=PAIRS,
        partition_of=_partition_for(PREDICTIONS),
    ),
    stage_asset(
        evaluation.judgments,
        group="scoring",
        deps=["predictions"],
        partitions=PAIRS,
        partition_of=_partition_for(JUDGMENTS),
    ),
    stage_asset(
        evaluation.benchmark_scores,
        group="scoring",
        deps=["judgments"],
        checks=[every_question_scored],
        preview=_scores,
        partitions=PAIRS,
        partition_of=_partition_for(BENCHMARK_SCORES),
        last=True,
    ),
]
