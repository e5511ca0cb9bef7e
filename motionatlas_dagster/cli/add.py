"""motionatlas add"""

import math
import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionatlas_dagster.cli.console import counted, duration, say, show
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.errors import InputError

if TYPE_CHECKING:
    from motionatlas_dagster.sources.summary import Summary
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.source import Source

LISTED = 10


def _reading(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="How to read it", show_default=False)


def add(
    name: Annotated[str, typer.Argument(help="What to call the source in later commands.")],
    path: Annotated[
        str, typer.Argument(help="Videos, a dataset or a tracker's output: its folder, file or s3:// URL.")
    ],
    format: Annotated[str | None, typer.Option(help="Its layout. Default: recognised from its files.")] = None,
    fps: Annotated[float | None, typer.Option(min=0.001, help="Its frame rate, in place of the files' own.")] = None,
    videos: Annotated[str | None, _reading("The videos, if they are not beside the annotations.", "PATH")] = None,
    columns: Annotated[str | None, _reading("A table's columns: track=ID,frame=No or frame,track,x,y,w,h.")] = None,
    box: Annotated[str | None, _reading("Corners, top left and size, or centre and size.", "xyxy|xywh|cxcywh")] = None,
    normalised: Annotated[bool, _reading("Boxes are fractions of the frame, from 0 to 1.")] = False,
    box_size: Annotated[str | None, _reading("The frame size that the boxes refer to.", "WIDTHxHEIGHT")] = None,
    first_frame: Annotated[int | None, _reading("The annotations' number for the video's first frame.", "N")] = None,
    frame_step: Annotated[float | None, _reading("Video frames per annotated frame number, such as 4.", "N")] = None,
) -> None:
    """Register videos or a dataset as a source. Says how it was read, and draws its tracks on a contact sheet."""
    from pydantic import ValidationError

    from motionatlas_dagster.sources.options import BARE
    from motionatlas_dagster.store.s3 import is_url
    from motionatlas_dagster.workspace import Workspace
    from motionatlas_dagster.workspace.settings import SourceSettings, check_name, explain

    check_name(name, "source")
    if fps is not None and not math.isfinite(fps):
        raise InputError(f"--fps {fps}: expected a number of frames a second")
    workspace = Workspace.from_environment()
    if not path:
        raise InputError("the path is empty; give . for this folder")
    flags = {
        "fps": fps,
        "videos": videos and _local(videos),
        "columns": columns,
        "box": box and box.lower(),
        "normalised": normalised or None,
        "box_size": box_size,
        "first_frame": first_frame,
        "frame_step": frame_step,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    before = workspace.source(name) if name in workspace.source_names() else None
    earlier = {"fps": before.fps} | before.options.given if before else {}
    kept = {key: value for key, value in earlier.items() if value is not None and key not in given}
    place = {"path": path if is_url(path) else _local(path), "format": format.lower() if format else None}
    try:
        own = SourceSettings.model_validate(place | kept | given)
    except ValidationError as error:
        option, _, cause = explain(error, SourceSettings).partition(":")
        raise InputError(f"--{option.replace('_', '-')}:{cause}") from None
    if kept:
        values = ", ".join(f"{key} = {value:{'g' if isinstance(value, float) else ''}}" for key, value in kept.items())
        say(f"{name} keeps {values} from before. If that is wrong, change it in {workspace.settings_file}.", "yellow")
    source = workspace.source_at(name, own)
    layout, found = source.summary()
    if not (found.usable or found.seconds):
        opened = f" in the first {found.checked:,} videos" if found.checked < found.videos else ""
        lacking = "video" if layout == BARE else "entity"
        cause = f"{source.place}: read in the {layout} layout, it has no usable {lacking}{opened}, so it was not added"
        raise InputError("\n".join([cause, *_warnings(source, found)]))
    if before and before.place != source.place:
        say(f"{name} was {before.place}. The next run reuses the work on unchanged videos.", "yellow")
    workspace.add_source(name, SourceSettings.model_validate({"path": source.place, "format": layout} | given))
    _report(workspace, source, layout, found)
    say(f"Next: motionatlas run {name}")


def _local(path: str) -> str:
    local = typed_path(path).absolute()
    if not os.path.exists(local):  # noqa: PTH110 (Path.exists raises where a parent may not be read)
        raise InputError(f"{path}: no such file or folder, or it may not be read")
    return str(local.resolve() if ".." in local.parts else local)


def _report(workspace: "Workspace", source: "Source", layout: str, found: "Summary") -> None:
    held = "about " * found.estimated + counted(found.entities, "entity", "entities")
    if found.seconds:
        length = duration(sum(found.seconds) * found.videos / found.checked)
        held = f"about {length}" if found.checked < found.videos else length
    problems = counted(len(found.problems), "problem")
    show(f"{source.name}: {layout} layout, {counted(found.videos, 'video')}, {held}, {problems}")
    if found.seconds:
        show("  Read: videos with no annotations. A run finds what moves in them.")
    for decision in found.heard.decisions[: 2 * LISTED]:
        show(f"  Read: {decision}")
    for warning in _warnings(source, found):
        show(warning, "yellow")
    if found.marked_once:
        show(f"{found.marked_once:,} entities are marked in one frame only. To follow them, set track.enabled = true.")
    if found.checked < found.videos:
        show(f"Only {found.checked:,} videos were opened. A run checks the rest.")
    if found.samples:
        _write_sheet(workspace, source, found)


def _warnings(source: "Source", found: "Summary") -> list[str]:
    lines = [f"{problem.item}: {problem.reason}" for problem in found.problems[:LISTED]]
    for first, *others in found.heard.doubts.values():
        lines.append(f"Doubt: {first}" + (f" (and {len(others):,} more like it)" if others else ""))
    return [f"  {source.named(line)}" for line in lines]


def _write_sheet(workspace: "Workspace", source: "Source", found: "Summary") -> None:
    from motionatlas_dagster.sources.contact_sheet import contact_sheet
    from motionatlas_dagster.store.blobs import write_atomically

    file = workspace.home / "contact-sheets" / f"{source.name}.jpg"
    try:
        write_atomically(file, contact_sheet(found.samples))
    except InputError as error:
        file.unlink(missing_ok=True)
        show(f"No contact sheet could be drawn: {source.named(str(error))}", "yellow")
    else:
        show(f"Check that the boxes or masks lie on the right things: {file}")
