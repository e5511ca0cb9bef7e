"""motionatlas score, and motionatlas compare"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import percent, progress_bars, say, show, show_json, show_table
from motionatlas_dagster.errors import InputError

if TYPE_CHECKING:
    from motionatlas_dagster.bench.evaluation import Evaluation
    from motionatlas_dagster.bench.tables import Judged
    from motionatlas_dagster.cli.outcome import Report

Benchmark = Annotated[
    str,
    typer.Argument(
        help="A folder, a registered name, a source whose checklist is built, `scenes` or `encounters`.",
        show_default=False,
    ),
]
Scored = Annotated[
    str, typer.Argument(help="A model, a checkpoint, a captions file or `narratives`.", show_default=False)
]
JudgeName = Annotated[
    str | None, typer.Option("--judge", help="The model that answers from the captions.", metavar="M")
]
Grounding = Annotated[
    str | None,
    typer.Option(help="How the entity is shown to the model: first_mask, overlay_all, box_text or none.", metavar="G"),
]
Frames = Annotated[int | None, typer.Option(min=1, help="Frames shown of each clip. Default: 16.")]
OneSide = Annotated[list[str] | None, typer.Option(help="A setting for that side alone.", metavar="KEY=VALUE")]


def score(
    benchmark: Benchmark,
    model: Annotated[
        str | None,
        typer.Option(help="A model's name, a checkpoint's name or folder, or `narratives[:SOURCE][@VERSION]`."),
    ] = None,
    captions: Annotated[Path | None, options.path("JSON lines with sample_id and pred_caption.")] = None,
    judge: JudgeName = None,
    grounding: Grounding = None,
    frames: Frames = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    output: Annotated[Path | None, options.path("The folder for its captions, judgments and metrics.")] = None,
    register: Annotated[
        str | None,
        typer.Option(help="Keep the benchmark under this name; new checkpoints are scored on it.", metavar="NAME"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score a model or ready captions on a benchmark."""
    from motionatlas_dagster.bench import catalog, contestants, report
    from motionatlas_dagster.core.hashing import digest
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    if bool(model) == bool(captions):
        raise InputError("give either --model or --captions")
    if output is not None and output.exists() and not output.is_dir():
        raise InputError(f"--output {output}: is a file; name a folder")
    workspace, changes = Workspace.from_environment(), _changes(judge, grounding, frames, assignments)
    chosen = workspace.settings(None, Overrides(preset, assignments=changes)).models.model_fields_set
    if captions is not None:
        checkpoint = contestants.register(workspace, contestants.Contestant("captions", str(captions.resolve())))
    else:
        checkpoint = contestants.checkpoint_key(workspace, model or "")
    if register is not None:
        catalog.register(workspace, register, benchmark)
    name = catalog.benchmark_key(workspace, register or benchmark)
    # As everywhere, a remote --model fills the roles that nothing else has set. A chosen judge stays the judge.
    if model and model.startswith(("openai:", "anthropic:")) and "judge" not in chosen:
        changes += _changes(model, None, None, None)
    evaluation, judged, launched, sent = _evaluate(checkpoint, name, preset, changes)
    summary = report.summary_of(evaluation, judged)
    leaf = f"{summary['grounding']}-{summary['frames']}-{digest(report.labels_of(evaluation))[:8]}"
    folder = output or workspace.home / "scores" / name / checkpoint / leaf
    report.write_outputs(evaluation, judged, summary, folder)
    if as_json:
        show_json(summary | {"model_calls": sent, "errors": launched.errors, "output": str(folder)})
    else:
        _show_score(summary)
        say(f"Captions, verdicts and metrics: {folder}")
    for note in summary["notes"]:
        say(f"Note: {note}", "yellow")
    _end(launched.exit_code, summary["failed"], summary["total"])


def compare(
    benchmark: Benchmark,
    first: Scored,
    second: Scored,
    judge: JudgeName = None,
    grounding: Grounding = None,
    frames: Frames = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    first_set: OneSide = None,
    second_set: OneSide = None,
    as_json: options.Json = False,
) -> None:
    """Compare two models on a benchmark: FIRST minus SECOND, with a 95% interval. Missing scores are computed."""
    from motionatlas_dagster.bench import catalog, contestants, report
    from motionatlas_dagster.bench.metrics import paired_difference
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    workspace, changes = Workspace.from_environment(), _changes(judge, grounding, frames, assignments)
    name = catalog.benchmark_key(workspace, benchmark)
    sides = [
        (contestants.checkpoint_key(workspace, text), (*changes, *(own or ())))
        for text, own in ((first, first_set), (second, second_set))
    ]
    if len({workspace.settings(None, Overrides(preset, assignments=own)).score.max_samples for _, own in sides}) > 1:
        raise InputError("score.max_samples must be the same on both sides, or the questions cannot be paired")
    for option, own, (key, _) in zip(("--first-set", "--second-set"), (first_set, second_set), sides, strict=True):
        for text in own or ():
            _refuse_if_ignored(option, text, key, name, preset, changes)
    evaluations, judged, launched, sent = zip(*(_evaluate(key, name, preset, own) for key, own in sides), strict=True)
    difference = paired_difference(*judged)
    scores = [report.figures_of(difference.first), report.figures_of(difference.second)]
    labels = [report.labels_of(evaluation) for evaluation in evaluations]
    if as_json:
        counts = {"questions": difference.questions, "videos": difference.videos, "failed": difference.left_out}
        both = {"first": labels[0] | scores[0], "second": labels[1] | scores[1]}
        metrics = {metric: asdict(estimate) for metric, estimate in difference.metrics.items()}
        show_json(
            counts | both | {"complete": not difference.left_out, "difference": metrics, "model_calls": sum(sent)}
        )
    else:
        show(f"first:  {_title(labels[0])}\nsecond: {_title(labels[1])}")
        rows = [
            (
                metric,
                *(percent(side[metric]) for side in scores),
                percent(e.value, e.low, e.high, "+"),
                _verdict(e.low, e.high),
            )
            for metric, e in difference.metrics.items()
        ]
        show_table(("%", "first", "second", "difference (95% interval)", ""), rows)
        show(f"Paired on {difference.questions} questions in {difference.videos} videos.")
    _end(max(each.exit_code for each in launched), difference.left_out, len(judged[0]))


def _changes(judge: str | None, grounding: str | None, frames: int | None, given: list[str] | None) -> tuple[str, ...]:
    from motionatlas_dagster.models.names import parse_name

    if judge is not None:
        parse_name(judge)
    named = {"models.judge": judge, "score.grounding": grounding, "score.frames": frames}
    return (*(given or ()), *(f"{key}={value}" for key, value in named.items() if value is not None))


def _refuse_if_ignored(
    option: str, assignment: str, checkpoint: str, benchmark: str, preset: str | None, changes: tuple[str, ...]
) -> None:
    """A side that a setting cannot reach would be compared as it was, and "no difference" would be false."""
    from motionatlas_dagster.bench.evaluation import Evaluation, benchmark_scores
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    sides = []
    for assignments in (changes, (*changes, assignment)):
        with Run(Workspace.from_environment(), Overrides(preset, assignments=assignments)) as run:
            scored = Evaluation.of(run, checkpoint, benchmark)
            terms = (
                scored.partition(benchmark_scores.writes[0]),
                scored.predicting.fingerprint,
                scored.judging().fingerprint,
            )
            sides.append((scored.context.settings.model_dump(), terms))
    (before, old), (after, new) = sides
    if before != after and old == new:
        raise InputError(
            f"{option} {assignment}: changes nothing in the score of {checkpoint}. Narratives are scored as they are "
            "stored: to compare two captioners, run the source with each, and give narratives@N for their versions"
        )


def _evaluate(
    checkpoint: str, benchmark: str, preset: str | None, changes: tuple[str, ...]
) -> tuple["Evaluation", list["Judged"], "Report", int]:
    from motionatlas_dagster.bench.evaluation import Evaluation, benchmark_scores
    from motionatlas_dagster.cli.due import refresh_warehouse
    from motionatlas_dagster.cli.launch import launch
    from motionatlas_dagster.cli.outcome import Report
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.context.declaration import leading_to
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    with (
        progress_bars() as progress,
        Run(Workspace.from_environment(), Overrides(preset, assignments=changes), progress=progress) as run,
    ):
        evaluation = Evaluation.of(run, checkpoint, benchmark)
        # Bad files, prompts and names are refused here, before anything is spent.
        run.context({}).prompts.check()
        evaluation.judging()
        context, report = run.context(evaluation.context.partition), Report()
        launch(run, "score_checkpoint", context.partition, report, list(leading_to(benchmark_scores.name)))
        if benchmark_scores.name not in dict(run.built):
            # The last asset was never reached, and an older score must not go on standing for these inputs.
            context.build(benchmark_scores(context))
        refresh_warehouse(run, report)
        return evaluation, evaluation.judged(), report, run.sent


def _end(exit_code: int, failed: int, total: int) -> None:
    if failed:
        say(
            f"Incomplete: {failed} of {total} questions have no result, and the figures leave them out. "
            "Fix what is named above, if anything, and run it again: only the gaps are filled.",
            "yellow",
        )
    raise typer.Exit(max(exit_code, int(failed > 0)))


def _show_score(summary: dict[str, Any]) -> None:
    metrics = [metric for metric in summary["intervals"] if summary[metric] is not None or metric == "precision"]
    parts = {"all": summary}
    for scope in ("aspect", "source"):
        if len(groups := summary[f"by_{scope}"]) > 1:
            parts |= {f"{scope} {name}": figures for name, figures in groups.items()}
    show(_title(summary) + ("" if summary["complete"] else " (INCOMPLETE)"))
    rows = [
        (name, part["total"], *(percent(part[metric], *(part["intervals"][metric] or ())) for metric in metrics))
        for name, part in parts.items()
    ]
    show_table(("% (95% interval)", "questions", *metrics), rows)
    outcomes = ("correct", "wrong", "miss", "failed") if summary["f1"] is None else ("failed",)
    show(", ".join(f"{summary[name]} {name}" for name in outcomes) + f"; {summary['videos']} videos.")


def _title(labels: dict[str, Any]) -> str:
    view = f", {labels['frames']} frames, grounding {labels['grounding']}" if labels["frames"] else ""
    variant = "" if labels["variant"] == "default" else f", {labels['variant']}"
    return f"{labels['model']} on {labels['benchmark']}{view}{variant}, judged by {labels['judge']}"


def _verdict(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "too few videos to tell"
    return "first is higher" if low > 0 else "second is higher" if high < 0 else "no clear difference"
