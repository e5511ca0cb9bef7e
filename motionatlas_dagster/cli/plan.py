"""motionatlas plan"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import duration, show, show_json, show_table
from motionatlas_dagster.cli.run import checked_sources

if TYPE_CHECKING:
    from motionatlas_dagster.context import Context
    from motionatlas_dagster.planning.plan import Step


def plan(
    sources: options.Sources = None,
    until: options.Until = "caption_dataset",
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    pilot: options.Pilot = None,
    retry_rejected: options.RetryRejected = False,
    as_json: options.Json = False,
) -> None:
    """Say what `run` would rebuild and why, with its calls, tokens, money and time. No call is made."""
    from motionatlas_dagster import catalog
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.context.declaration import needed
    from motionatlas_dagster.planning import plan as planner
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    pipeline = catalog.source_stages(until)
    overrides = Overrides(preset, model, tuple(assignments or ()))
    with Run(Workspace.from_environment(), overrides, pilot, retry_rejected) as run:
        contexts = [run.context({"source": name}) for name in checked_sources(run, sources)]
        steps = [step for context in contexts for step in planner.plan(context, needed(pipeline, context.source))]
    due = [step for step in steps if step.why]
    total, notes = planner.total(due), list(_notes(due, contexts[0]))
    if as_json:
        computed = [(step.asset, step.source) for step in due]
        reused = [(step.asset, step.source) for step in steps if not step.why]
        stages = [asdict(step) for step in due]
        show_json({"computed": computed, "reused": reused, **total, "stages": stages, "notes": notes})
        return
    if due:
        rows: list[Sequence[object]] = []
        for source, own in groupby(due, attrgetter("source")):
            rows.append((f"{source}:",))
            rows += [(f"  {step.asset}", _short(step.entities), *_cells(asdict(step)), step.why) for step in own]
        columns = "asset", "entities", "calls", "tokens in", "tokens out", "USD", "time", "why"
        show_table(columns, [*rows, ("total", "", *_cells(total, "0"))])
    show(f"{len(due)} assets would be rebuilt and {len(steps) - len(due)} reused. No call was made.")
    for note in notes:
        show(note, "yellow")


def _cells(figures: dict[str, Any], nothing: str = "") -> list[str]:
    calls, margin, taken, given = itemgetter("calls", "calls_margin", "input_tokens", "output_tokens")(figures)
    usd, seconds = figures["usd"], figures["seconds"]
    cells = ["unknown" if count is None else _short(count) if count else nothing for count in (calls, taken, given)]
    cells[0] += f" ±{margin / calls:.0%}" if margin and calls else ""
    cells.append("unknown" if usd is None else f"{usd:,.{2 if usd >= 1 else 4}f}" if usd else nothing)
    return [*cells, "unknown" if seconds is None else duration(seconds)]


def _short(count: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M")):
        if count >= size:
            return f"{count / size:,.2f}{unit}"
    return f"{count:,}"


def _notes(steps: Sequence["Step"], context: "Context") -> Iterator[str]:
    calling = [step for step in steps if step.model and step.calls != 0]
    remote = [step for step in calling if not str(step.model).startswith("local:")]
    bases = (step.basis for step in calling if step.basis and step.basis != "assumed")
    if measured := dict.fromkeys(basis.removesuffix(", with other settings") for basis in bases):
        yield f"The estimates rest on an earlier run of {' and of '.join(measured)}. ± is a 95% interval."
    if any(step.basis in (None, "assumed") or "other settings" in str(step.basis) for step in calling):
        yield "Stages that have not run with these settings are guessed at. To measure them: motionatlas run --pilot 20"
    if any(step.asset == "detections" and step.basis == "assumed" for step in steps):
        yield "Two figures are guesses: the detector's time (for a CPU), and the entities (from the videos' length)."
    if again := dict.fromkeys(step.asset for step in remote if step.asked_anew):
        yield (
            f"Changed prompts are paid for again: {', '.join(again)}. "
            "A stored reply answers only the same prompt, pictures and model."
        )
    for name in sorted({str(step.model) for step in remote if context.models.get(str(step.model)).price is None}):
        table = f'[prices."{name.partition("@http")[0]}"]'
        yield f"The price of {name} is unknown. Give `input` and `output`, for a million tokens, under {table}."
    if remote and context.settings.models.batch:
        yield "In batch mode each stage that calls a model may wait a day."
    budget, spent = context.settings.budget, context.models.spent()
    for name, limit, used, more in (
        ("max_calls", budget.max_calls, spent.calls, sum(step.calls or 0 for step in remote)),
        ("max_usd", budget.max_usd, spent.usd, sum(step.usd or 0 for step in remote)),
    ):
        if limit is not None and more and used + more > limit:
            yield f"The run would stop early: budget.{name} is {limit:g}, of which {used:.6g} is spent."
