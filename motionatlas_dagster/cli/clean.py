"""motionatlas clean"""

from collections import Counter
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import say, show, show_json

HOURS_IF_SHARED = 24


def clean(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
    older_than: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="HOURS", help=f"Keep what is newer. Default: 0, or {HOURS_IF_SHARED} with store.url."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Free disk space: remove unused table files, rendered frames and partial files. Replies and reviews stay."""
    from rich.filesize import decimal

    from motionatlas_dagster.errors import InputError
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace import clean as cleaning

    workspace, files, size, busy = Workspace.from_environment(), Counter[str](), Counter[str](), ""
    if not workspace.home.is_dir():
        raise InputError(f"{workspace.home}: no workspace here. Set MOTIONATLAS_HOME")
    # Another workspace may be building in a store that lies outside this one, and holds no lock here.
    hours = older_than if older_than is not None else HOURS_IF_SHARED if workspace.settings().store.url else 0
    try:
        for waste in cleaning.clean(workspace, 3600 * hours, dry_run):
            files[waste.kind] += 1
            size[waste.kind] += waste.blob.size
    except cleaning.Busy as error:
        busy = str(error)
    if as_json:
        show_json({"dry_run": dry_run, "finished": not busy, "files": files, "bytes": size})
    else:
        for kind, count in files.items():
            show(f"{'Would remove' if dry_run else 'Removed'} {count:,} {kind} ({decimal(size[kind])}).")
        if not files and not busy:
            show("Nothing to remove" + (f" that is older than {hours:g} hours (--older-than)." if hours else "."))
    if busy:
        say(busy, "yellow")
        raise typer.Exit(1)
