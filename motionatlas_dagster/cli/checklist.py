"""motionatlas checklist"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import progress_bars, say, show, show_json, show_table
from motionatlas_dagster.errors import InputError


def checklist(
    sources: options.Sources = None,
    out: Annotated[
        Path | None, options.path("Also write it to this folder, with clips, in MotionAtlas-Bench's format.")
    ] = None,
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    pilot: options.Pilot = None,
    as_json: options.Json = False,
) -> None:
    """Build a benchmark from the sources: multiple-choice questions on how their entities move."""
    from motionatlas_dagster.bench.build.checklists import checklist_of
    from motionatlas_dagster.bench.build.summary import drops, joined
    from motionatlas_dagster.bench.checklist import KEY_ORIGINS
    from motionatlas_dagster.bench.released import write_released
    from motionatlas_dagster.cli.due import run_sources
    from motionatlas_dagster.cli.run import checked_sources
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.facts.attribute import ASPECTS
    from motionatlas_dagster.store.tables import Tables
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    if out is not None and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out {out}: is not an empty folder. Published scores may rest on what is there")
    workspace = Workspace.from_environment()
    overrides = Overrides(preset, model, tuple(assignments or ()))
    with progress_bars() as progress, Run(workspace, overrides, pilot, progress=progress) as run:
        names = checked_sources(run, sources)
        report = run_sources(run, names, "mcq_checklists")
    tables = Tables(workspace.store)
    dropped = sum((drops(tables, {"source": name}) for name in names), Counter[str]())
    figures: dict[str, object] = {"model_calls": run.sent, "failed": report.failed, "dropped": dropped, "out": None}
    if report.exit_code:
        if as_json:
            show_json(figures)
        if report.exit_code == 1:
            say("Unfinished. Run it again to go on; nothing that was stored is paid for twice.", "yellow")
        raise typer.Exit(report.exit_code)
    for reason, count in dropped.most_common():
        say(f"Dropped {count}: {reason}")
    benchmark = joined([checklist_of(tables, workspace.source(name)) for name in names])
    if out is not None:
        write_released(benchmark, out)
    counts = Counter((mcq.aspect, mcq.key_origin) for mcq in benchmark.questions)
    origins = [origin for origin in KEY_ORIGINS if any(counts[aspect, origin] for aspect in ASPECTS)]
    if as_json:
        by_aspect = {aspect: {origin: counts[aspect, origin] for origin in origins} for aspect in ASPECTS}
        sizes = {"entities": len(benchmark.samples), "questions": len(benchmark.questions), "by_aspect": by_aspect}
        show_json(figures | sizes | {"out": out and str(out)})
        return
    columns = ["aspect", *(f"answer from {origin}" for origin in origins)]
    show_table(columns, ([aspect, *(counts[aspect, origin] for origin in origins)] for aspect in ASPECTS))
    show(f"{len(benchmark.questions)} questions on {len(benchmark.samples)} entities, {run.sent} model calls.")
    say(f"Check them: motionatlas review. Score a model: motionatlas score {out or names[0]} --model MODEL")
