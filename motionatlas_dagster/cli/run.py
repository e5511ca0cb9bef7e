"""motionatlas run"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import counted, progress_bars, say, show, show_json
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError

if TYPE_CHECKING:
    from motionatlas_dagster.context import Context, Run


def run(
    sources: options.Sources = None,
    until: options.Until = "caption_dataset",
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    pilot: options.Pilot = None,
    retry_rejected: options.RetryRejected = False,
    as_json: options.Json = False,
) -> None:
    """Caption the sources. Only the work whose inputs have changed is done again."""
    from motionatlas_dagster.catalog import source_stages
    from motionatlas_dagster.cli.due import run_sources
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.store.tables import Tables
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    workspace = Workspace.from_environment()
    overrides = Overrides(preset, model, tuple(assignments or ()))
    with progress_bars() as progress, Run(workspace, overrides, pilot, retry_rejected, progress) as this:
        names = checked_sources(this, sources)
        for name in names if "rollouts" in source_stages(until) else ():
            _note_another_captioner(this.context({"source": name}))
        report = run_sources(this, names, until)
    if as_json:
        show_json(asdict(report) | {"model_calls": this.sent, "usd": this.billed})
    else:
        for name in names:
            if (until, name) in report.computed + report.reused:
                manifest = Tables(workspace.store).manifest(until, {"source": name})
                done = manifest.total("counts")["done"] if manifest else 0
                show(f"{name}: {counted(done, 'entity', 'entities')} in {until}")
        show(
            f"{counted(len(report.computed), 'asset')} computed, {len(report.reused)} reused, "
            f"{counted(this.sent, 'model call')}, {report.rejected} rejected, {report.failed} failed."
        )
        if this.sent and this.billed is None:
            show("The money spent is not known: give the model's price under [prices] in motionatlas.toml.")
        elif this.billed:
            total = this.context({}).models.spent()
            show(f"Spent ${this.billed:,.4f}. This workspace has spent ${total.usd:,.4f} in all.")
    if report.exit_code == 1:
        say("Unfinished. Run it again to go on; nothing that was stored is paid for twice.", "yellow")
    elif not report.exit_code and not as_json and until == "caption_dataset":
        say('Read them: motionatlas sql "SELECT entity_id, text FROM narratives", or motionatlas review')
    raise typer.Exit(report.exit_code)


def checked_sources(run: "Run", sources: Sequence[str] | None) -> list[str]:
    """The named sources, or all. A mistake in any one's settings or prompts is refused before work starts."""
    names = list(dict.fromkeys(sources or run.workspace.source_names()))
    if not names:
        raise InputError(f"{run.workspace.settings_file}: no source yet. Add one: motionatlas add NAME PATH")
    for name in names:
        context = run.context({"source": name})
        context.prompts.check()
        context.models.check("captioner", "referee", "editor")
        if not context.source.exists():
            raise InputError(f"{run.workspace.settings_file}, [sources.{name}]: {context.source.place} does not exist")
    return names


def _note_another_captioner(context: "Context") -> None:
    """--model holds for one run, so leaving it off would quietly replace a strong model's captions."""
    from motionatlas_dagster.engine.versions import in_force, keep_earlier_work

    last = context.tables.manifest("rollouts", context.partition)
    if last and "model" in last.fingerprint and context.settings.caption.enabled:
        model = context.model("captioner")
        if last.fingerprint["model"] != digest(model.identity):
            source = context.partition["source"]
            keep_earlier_work(context)
            kept = "its replies are kept"
            if version := in_force(context.tables, source):
                kept = f"bring those captions back with: motionatlas restore {source} {version.number}"
            say(f"{source} was captioned by another model. {model.name} replaces it; {kept}", "yellow")
            if context.run.overrides.model is None:
                say("To keep one model for every run: motionatlas model NAME", "yellow")
