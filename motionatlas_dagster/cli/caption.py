"""motionatlas caption"""

import re
from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli import options
from motionatlas_dagster.cli.console import progress_bars, say, show, show_json
from motionatlas_dagster.errors import InputError


def caption(
    video: Annotated[Path, typer.Argument(help="A video file, or a folder of frames.")],
    box: Annotated[str | None, typer.Option(help="Left, top, width, height in pixels.", metavar="X,Y,W,H")] = None,
    point: Annotated[str | None, typer.Option(help="A pixel on the entity.", metavar="X,Y")] = None,
    masks: Annotated[Path | None, options.path("A folder of numbered PNG masks, or one PNG.")] = None,
    frame: Annotated[int | None, typer.Option(help="The frame that is marked, from 0. Default: the first.")] = None,
    label: Annotated[
        str,
        typer.Option(help="What the entity is, such as `grey car`. With no box, point or masks: the class to find."),
    ] = "",
    fps: Annotated[float | None, typer.Option(help="The frame rate. A folder of frames is otherwise 24.")] = None,
    start: Annotated[str | None, typer.Option(help="Where to begin, as 75 or 1:15.", metavar="TIME")] = None,
    end: Annotated[str | None, typer.Option(help="Where to stop. Default: the clip's end.", metavar="TIME")] = None,
    preview: Annotated[Path | None, options.path("Where to write the outlined .mp4. Default: the workspace.")] = None,
    model: options.Model = None,
    preset: options.Preset = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Caption one clip: the entity given by --box, --point or --masks, or else everything that moves."""
    from motionatlas_dagster.single.caption import caption as caption_clip

    with progress_bars() as progress:
        result = caption_clip(
            video,
            box=_numbers(box, "--box", "X,Y,W,H"),
            point=_numbers(point, "--point", "X,Y"),
            masks=masks,
            frame=frame,
            label=label,
            fps=fps,
            start=_seconds(start, "--start"),
            end=_seconds(end, "--end"),
            model=model,
            preset=preset,
            settings=assignments or (),
            preview=preview,
            progress=progress,
        )
    still = [item for item, reason in result.rejections.items() if reason.startswith("too little motion")]
    for item in (item for item in result.rejections if item not in still):
        say(f"Rejected {item}: {result.rejections[item]}", "yellow")
    if still:
        say(f"Left out for hardly moving: {len(still)}. To keep them: --set filter.threshold=0")
    if as_json:
        fields = ("narratives", "names", "rejections", "model_calls")
        files = {"preview": str(result.preview), "records": str(result.records)}
        related = [
            {"entity_id": entity, "other_id": fact.other_id, "relation": fact.value}
            | {"start_time": fact.start_time, "end_time": fact.end_time, "confidence": fact.confidence}
            for entity, facts in result.facts.items()
            for fact in facts
            if fact.other_id
        ]
        show_json({name: getattr(result, name) for name in fields} | files | {"relations": related})
        return
    several = len(result.tracks) > 1
    show("\n\n".join(f"{entity}\n{text}" if several else text for entity, text in result.narratives.items()))
    say(f"Preview: {result.preview}")


def _seconds(text: str | None, option: str) -> float | None:
    if text is None:
        return None
    if not (time := re.fullmatch(r"((?:[0-9]{1,9}:){0,2}[0-9]{1,9}(?:\.[0-9]*)?)s?", text.strip())):
        raise InputError(f"{option} {text}: expected seconds, such as 12.5, or a time, such as 1:15 or 1:02:30")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time[1].split(":"))))


def _numbers(text: str | None, option: str, form: str) -> list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(part) for part in re.split(r"\s*[,;\s]\s*", text.strip(" ()[]"))]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")):
        raise InputError(f"{option} {text}: expected {form}, in pixels")
    return numbers
