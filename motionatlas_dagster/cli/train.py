"""motionatlas train"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import progress_bars, say, show, show_json, show_table
from motionatlas_dagster.errors import InputError

if TYPE_CHECKING:
    from motionatlas_dagster.cli.outcome import Report
    from motionatlas_dagster.context import Run


def train(
    recipe: Annotated[str, typer.Argument(help="A [recipes.NAME] of motionatlas.toml, or a new name with --preset.")],
    preset: Annotated[str | None, typer.Option(help="cpu, lora-BASE or paper-BASE, such as paper-qwen3-vl-4b.")] = None,
    until: Annotated[
        str,
        typer.Option(
            help="Stop after training_mixture (data), checkpoints (training) or checkpoint_gains (scores).",
            metavar="ASSET",
        ),
    ] = "checkpoint_gains",
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", help="A setting of the recipe, such as steps=100, or any other.", metavar="KEY=VALUE"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fine-tune a model on the captions, and score it on every registered benchmark. It resumes where it stopped."""
    from motionatlas_dagster.cli.due import refresh_warehouse
    from motionatlas_dagster.cli.launch import launch
    from motionatlas_dagster.cli.outcome import Report
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.context.declaration import leading_to
    from motionatlas_dagster.models.card import read_card
    from motionatlas_dagster.training.checkpoints import checked_tuning
    from motionatlas_dagster.training.tables import MIXTURE_SETS
    from motionatlas_dagster.training.watch import checkpoints_folder
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides, Settings, check_name

    if until not in ("training_mixture", "checkpoints", "checkpoint_gains"):
        raise InputError(f"--until {until}: give training_mixture, checkpoints or checkpoint_gains")
    workspace, own = Workspace.from_environment(), f'recipes."{check_name(recipe, "recipe")}".'
    changes = [*([f"preset={preset}"] if preset else []), *(assignments or ())]
    changes = [own * (text.split("=")[0].split(".")[0].strip() not in Settings.model_fields) + text for text in changes]
    with progress_bars() as progress, Run(workspace, Overrides(assignments=tuple(changes)), progress=progress) as run:
        context, mixing_only = run.context({"recipe": recipe}), until == "training_mixture"
        context.prompts.check()
        if not mixing_only:
            checked_tuning(context)
        report = Report()
        launch(run, "train_recipe", context.partition, report, list(leading_to(until)) if mixing_only else None)
        done = [asset for asset, _ in report.computed + report.reused]
        sets = (
            list(map(asdict, context.tables.rows(MIXTURE_SETS, context.partition)))
            if "training_mixture" in done
            else []
        )
        folder = checkpoints_folder(workspace) / recipe
        card = read_card(folder) if "checkpoints" in done else None
        scores = _score(run, recipe, report) if card and until == "checkpoint_gains" else []
        refresh_warehouse(run, report)
    if as_json:
        trained = {"checkpoint": str(folder) if card else None, "card": card and card.model_dump()}
        show_json(asdict(report) | trained | {"mixture": sets, "scores": scores, "model_calls": run.sent})
        raise typer.Exit(report.exit_code)
    _show(sets, without="version")
    if card:
        show(f"{folder}: {card.steps} steps on {card.examples} examples.")
        if card.shortened or card.too_long:
            say(f"Examples over max_tokens: {card.shortened} shortened, {len(card.too_long)} left out.", "yellow")
        if until == "checkpoint_gains" and not context.settings.benchmarks:
            say("No benchmark is registered. To score it: motionatlas score scenes --model " + recipe)
    _show(scores)
    raise typer.Exit(report.exit_code)


def _score(run: "Run", checkpoint: str, report: "Report") -> list[dict[str, Any]]:
    from motionatlas_dagster.assets.partitions import pair_key
    from motionatlas_dagster.bench.catalog import registered
    from motionatlas_dagster.bench.evaluation import Evaluation
    from motionatlas_dagster.cli.launch import launch
    from motionatlas_dagster.training.tables import GAINS

    scores = []
    for benchmark in registered(run.workspace):
        pair = pair_key(checkpoint, benchmark)
        if not report.stopped:
            launch(run, "score_checkpoint", {"checkpoint": checkpoint, "benchmark": benchmark}, report)
        if ("checkpoint_gains", pair) in report.computed + report.reused:
            evaluation = Evaluation.of(run, checkpoint, benchmark)
            for gain in evaluation.context.tables.rows(GAINS, evaluation.partition(GAINS)):
                score = None if gain.base_score is None or gain.gain is None else gain.base_score + gain.gain
                scores.append({"benchmark": benchmark, "score": score} | asdict(gain))
    return scores


def _show(rows: list[dict[str, Any]], without: str = "") -> None:
    if rows:
        columns = [name for name in rows[0] if name != without]
        values = ([row[name] for name in columns] for row in rows)
        show_table(columns, ([round(v, 3) if isinstance(v, float) else v for v in row] for row in values))
