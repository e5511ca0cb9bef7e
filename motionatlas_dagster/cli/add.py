"""motionatlas add"""

from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli.console import say, show
from motionatlas_dagster.errors import InputError

LISTED = 10


def add(
    name: Annotated[str, typer.Argument(help="What to call the source. It names its partition.")],
    path: Annotated[str, typer.Argument(help="The dataset's folder or file, in its own layout.")],
    format: Annotated[str | None, typer.Option(help="Its layout. Default: recognised from its files.")] = None,
    fps: Annotated[float | None, typer.Option(min=0.001, help="Its frame rate, where its files state none.")] = None,
) -> None:
    """Register a dataset as a source, and say what is in it."""
    from motionatlas_dagster.settings import SourceSettings, check_name
    from motionatlas_dagster.sources import formats
    from motionatlas_dagster.workspace import Workspace

    check_name(name, "source")
    workspace, place = Workspace.from_environment(), Path(path).expanduser().absolute()
    if not place.exists():
        raise InputError(f"{path}: no such file or folder")
    place = place.resolve() if ".." in place.parts else place
    layout = format.lower() if format else formats.recognise(place)
    found = formats.summarise(place, layout, workspace.cache)
    if name in workspace.source_names() and (before := workspace.source(name).path) != place:
        say(f"{name} was {before}. Its next run keeps what the two have in common.", "yellow")
    workspace.add_source(name, SourceSettings(path=str(place), format=layout, fps=fps))
    entities = f"about {found.entities:,}" if found.estimated else f"{found.entities:,}"
    show(f"{name}: {layout} layout, {found.videos:,} videos, {entities} entities, {len(found.problems):,} problems")
    for problem in found.problems[:LISTED]:
        show(f"  {problem.item}: {problem.reason}", "yellow")
    if found.marked_once:
        show(f"{found.marked_once:,} entities are marked in one frame only. To follow them, set track.enabled = true.")
    if found.checked < found.videos:
        show(f"Only {found.checked:,} videos were opened. A run checks the rest.")
    say(f"Next: motionatlas run {name}")
