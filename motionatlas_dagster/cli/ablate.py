"""motionatlas ablate"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import percent, progress_bars, say, show, show_json, show_table

if TYPE_CHECKING:
    from motionatlas_dagster.bench.build.ablation import ArmResult

METRICS = ("accuracy", "recall", "precision")
LISTED = 3


def ablate(
    benchmark: Annotated[
        str, typer.Argument(help="`scenes`, a source with a checklist, or a folder in MotionAtlas-Bench's format.")
    ] = "scenes",
    arms: Annotated[
        list[str] | None,
        typer.Option(
            "--arm",
            help="no_bootstrap, no_global_caption, no_crop, no_measurements or paper. Default: all.",
            show_default=False,
        ),
    ] = None,
    model: options.Model = None,
    judge: Annotated[str | None, typer.Option(help="The model that answers from the captions, if not --model.")] = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Run ablations: score the engine's captions with one part off at a time. The sources' tables do not change."""
    from motionatlas_dagster.bench.build.ablation import ARMS, Ablation
    from motionatlas_dagster.bench.catalog import benchmark_key
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    workspace, results = Workspace.from_environment(), []
    overrides = Overrides(None, model, (*(assignments or ()), *([f"models.judge={judge}"] if judge else ())))
    workspace.settings(None, overrides)
    key = benchmark_key(workspace, benchmark)
    with progress_bars() as progress, Run(workspace, overrides, progress=progress) as run:
        ablation = Ablation(run, key)
        for result in ablation.arms(arms or list(ARMS)):
            results.append(result)
            say(f"{result.arm}: {len(result.captions)} narratives scored, in {result.file}")
            for problem in [*result.problems, *{row.error for row in result.judged} - {"", "no caption"}][:LISTED]:
                say(f"  {problem}", "yellow")
    rows = summaries(results)
    if any(mcq.key_origin == "measurement" for mcq in ablation.benchmark.questions):
        say("Some right answers come from the engine's own measurements, which favours the arms that use them.")
    if as_json:
        show_json({"benchmark": key, "model_calls": run.sent, "arms": rows})
    else:
        show_summaries(rows)
        show(f"{rows[0]['total']} questions. Percent, with 95% intervals clustered by video. {run.sent} model calls.")
    if not all(row["complete"] for row in rows):
        say("Incomplete: failed questions are left out of the figures. Run it again to fill the gaps.", "yellow")
        raise typer.Exit(1)


def summaries(results: Sequence["ArmResult"]) -> list[dict[str, Any]]:
    """Each arm's score, and its paired difference from the first arm's."""
    from motionatlas_dagster.bench.metrics import paired_difference, summarise

    rows = []
    for result in results:
        score = {name: value for name, value in asdict(summarise(result.judged)).items() if not name.startswith("f1")}
        change = paired_difference(result.judged, results[0].judged).metrics
        del score["scope"], score["name"]
        against = {name: asdict(estimate) for name, estimate in change.items()} if result is not results[0] else None
        rows.append({"arm": result.arm, **score, "against_full": against, "captions": str(result.file)})
    return rows


def show_summaries(rows: Sequence[dict[str, Any]]) -> None:
    table = [
        [
            row["arm"],
            *(percent(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in METRICS),
            percent(**row["against_full"]["accuracy"], sign="+") if row["against_full"] else "",
            row["failed"],
        ]
        for row in rows
    ]
    show_table(["arm", *METRICS, "accuracy against full", "failed"], table)
