"""motionatlas export"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import counted, progress_bars, say, show, show_json
from motionatlas_dagster.errors import InputError

LISTED = 10


def export(
    sources: Annotated[
        list[str] | None, typer.Argument(help="Default: all that have been run.", show_default=False)
    ] = None,
    out: Annotated[Path | None, options.path("The folder to write. Default: `export` in the workspace.")] = None,
    videos: Annotated[
        Literal["link", "copy", "none"], typer.Option(help="Link the videos, copy them, or leave them out.")
    ] = "link",
    chat: Annotated[bool, typer.Option(help="Also write conversations with rendered frames.")] = True,
    clips: Annotated[
        bool | None,
        typer.Option(
            help="Cut a clip of each track that covers only part of its video. Default: with chat and videos."
        ),
    ] = None,
    overlay: Annotated[bool, typer.Option(help="Also write videos with outlines, names and sentences.")] = False,
    fiftyone: Annotated[bool, typer.Option(help="Also write a folder that FiftyOne imports.")] = False,
    where: Annotated[
        str | None,
        typer.Option(help="Only captions that meet this condition, or that this query lists.", metavar="SQL"),
    ] = None,
    split: Annotated[bool, typer.Option(help="Make train, validation and test sets that share no video.")] = False,
    shares: Annotated[
        str | None, typer.Option(help="Their shares of the videos. Default: 80,10,10.", metavar="A,B,C")
    ] = None,
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Write the captions as Parquet, chat JSONL and subtitles, with a card and any checklist. No model is called."""
    from motionatlas_dagster.context import Run
    from motionatlas_dagster.export.dataset import export as write_export
    from motionatlas_dagster.export.options import Options, parse_shares
    from motionatlas_dagster.store.tables import Tables
    from motionatlas_dagster.warehouse.selection import captions_where
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import Overrides

    workspace = Workspace.from_environment()
    names = list(dict.fromkeys(sources or workspace.source_names()))
    if not sources:
        tables = Tables(workspace.store)
        unbuilt = [name for name in names if not tables.manifest("caption_dataset", {"source": name})]
        if unbuilt == names:
            raise InputError(f"{workspace.home}: no source has captions yet. Use motionatlas add, then motionatlas run")
        for name in unbuilt:
            say(f"Leaving out {name}, which has not been run.", "yellow")
            names.remove(name)
    folder = (out or workspace.home / "export").absolute()
    overrides = Overrides(preset, model, tuple(assignments or ()))
    wanted = Options(
        videos,
        chat,
        chat and videos != "none" if clips is None else clips,
        overlay,
        fiftyone,
        None if where is None else captions_where(workspace, where),
        parse_shares(shares or "80,10,10") if split or shares is not None else None,
    )
    with progress_bars() as progress, Run(workspace, overrides, progress=progress) as run:
        result = write_export(run, names, folder, wanted)
    for warning in result.warnings:
        say(f"Warning: {warning}", "yellow")
    for failure in result.failed[:LISTED]:
        say(f"Failed: {failure}", "red")
    if as_json:
        show_json(asdict(result) | {"out": str(folder)})
    else:
        written = {"caption": result.captions, "conversation": result.conversations, "question": result.questions}
        counts = ", ".join(counted(count, noun) for noun, count in written.items())
        counts += f", {counted(result.groups, 'group')}" * bool(result.groups)
        if result.splits:
            counts += f" ({', '.join(f'{name} {count:,}' for name, count in result.splits.items())})"
        show(f"{folder}: {counts}" + (f", {counted(len(result.failed), 'failure')}" if result.failed else ""))
    raise typer.Exit(int(bool(result.failed)))
