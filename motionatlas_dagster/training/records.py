"""Rows of the released region captions and of the general sets, each in its own format, as one kind of record."""

import base64
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.big_json import elements
from motionatlas_dagster.sources.files import open_text
from motionatlas_dagster.sources.nesting import loads
from motionatlas_dagster.sources.records import rows_of
from motionatlas_dagster.sources.values import Loose, Rate, parse

MARKER = re.compile(r"\s*<(?:image|video|region)>\s*")
SPEAKERS = {"system": "user", "user": "user", "human": "user", "assistant": "model", "gpt": "model"}
OPEN = (None, None)


class Record(BaseModel):
    place: str
    video: str | None = None
    image: str | None = None
    embedded: str | None = None
    """An image's bytes, in base 64."""
    source: str | None = None
    fps: float | None = None
    seconds: tuple[float | None, float | None] = OPEN
    """The part of the video that is meant."""
    frames: tuple[int | None, int | None] = Field(OPEN, exclude_if=lambda frames: frames == OPEN)
    """The same by its first and last frame, from 0. Left out where unset: a stored record's hash decides what is
    rendered again."""
    annotation: Any = None
    prompts: list[str]
    """Empty for a bare caption, which is asked for with our own prompt."""
    answers: list[str]


def _decoded(value: Any) -> Any:
    """Parquet files often keep nested values as JSON text."""
    return loads(value) if isinstance(value, str) else value


def _single(value: Any) -> Any:
    if isinstance(value, list) and len(value) > 1:
        raise ValueError("should be one video or image, not several")
    return (value[0] if value else None) if isinstance(value, list) else value


def _as_media(value: Any) -> Any:
    value = _single(value)
    return {"path": value} if isinstance(value, str) else {"bytes": value} if isinstance(value, bytes) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_parts(value: Any) -> Any:
    return [{"text": part} if isinstance(part, str) else part for part in _as_list(value)]


class _Stretch(Loose):
    """Which part of a video is meant. A row may say so itself, in a turn's part, or beside the video's path."""

    start_time: float | None = None
    end_time: float | None = None
    start_frame: int | None = Field(None, ge=0)
    end_frame: int | None = Field(None, ge=0)
    frame_indices: None = None
    time_indices: None = None
    """A row that picks its own frames is refused: its caption may not be true of ours."""

    def ends(self) -> tuple[tuple[float | None, float | None], tuple[int | None, int | None]]:
        """In seconds, and in frames. Two times outrank the frames, as in Tarsier's loader."""
        timed = self.start_time is not None and bool(self.end_time)
        return (self.start_time or None, self.end_time or None), OPEN if timed else (self.start_frame, self.end_frame)


class _Media(_Stretch):
    path: str | None = Field(None, validation_alias=AliasChoices("path", "video_file", "image_file"))
    data: bytes | None = Field(None, validation_alias="bytes")


Media = Annotated[_Media | None, BeforeValidator(_as_media)]


class _Part(_Stretch):
    text: str | None = None
    reference: str | None = None
    video: Media = None
    image: Media = None


class _Turn(Loose):
    role: str = Field(validation_alias=AliasChoices("role", "from"))
    content: Annotated[list[_Part], BeforeValidator(_as_parts)] = Field(
        [], validation_alias=AliasChoices("content", "value")
    )


class _Row(_Stretch):
    video: Media = Field(None, validation_alias=AliasChoices("video", "videos", "video_path"))
    image: Media = Field(None, validation_alias=AliasChoices("image", "images", "image_path"))
    turns: Annotated[list[_Turn], BeforeValidator(_decoded)] = Field(
        [], validation_alias=AliasChoices("messages", "conversations")
    )
    question: str = Field("", validation_alias=AliasChoices("question", "prompt", "instruction", "query"))
    answer: str = Field("", validation_alias=AliasChoices("chosen", "answer", "response", "output"))
    caption: str = ""
    source: str | None = None
    fps: Rate | None = None


def read_records(file: Path, subset: str = "") -> Iterator[tuple[str, Record | InputError]]:
    for where, row in _array_rows(file) if _is_array(file) else rows_of(file):
        place = f"{posixpath.join(subset, file.name)}, {where}"
        try:
            yield place, row if isinstance(row, InputError) else _record(row, place)
        except InputError as error:
            yield place, error


def _is_array(file: Path) -> bool:
    if file.suffix.lower() == ".parquet":
        return False
    with open_text(file) as text:
        return text.read(4096).lstrip().startswith("[")


def _array_rows(file: Path) -> Iterator[tuple[str, Any]]:
    return ((f"item {number}", row) for number, (_, row) in enumerate(elements(file), 1))


def _record(value: Any, place: str) -> Record:
    row = parse(_Row, _without_blanks(value))
    parts = [part for turn in row.turns for part in turn.content]
    videos = [m for m in (row.video, *(part.video for part in parts)) if m and m.path]
    images = [m for m in (row.image, *(part.image for part in parts)) if m and (m.path or m.data)]
    if len({(media.path, media.data) for media in videos + images}) != 1:
        raise InputError("has several videos or images" if videos or images else "has no video or image")
    media, annotation = (videos + images)[-1], value.get("annotation") or None
    if isinstance(annotation, dict) and all(each is None for each in annotation.values()):
        annotation = None
    stretches = {each.ends() for each in (row, *parts, *videos)} - {(OPEN, OPEN)}
    if len(stretches) > 1:
        raise InputError("names several stretches of its video")
    seconds, frames = next(iter(stretches), (OPEN, OPEN))
    if row.turns:
        prompts, answers = _dialogue(row.turns)
    else:
        prompts, answers = (
            ([row.question], [row.answer or row.caption]) if row.question else ([], [row.caption or row.answer])
        )
    if annotation is not None:
        prompts, answers = [], [row.caption or row.answer or answers[0]]
    prompts, answers = ([MARKER.sub(" ", text).strip() for text in texts] for texts in (prompts, answers))
    if not all(answers):
        raise InputError("has no caption or answer, or an empty one")
    if any(re.search("[\ud800-\udfff]", text) for text in prompts + answers):
        raise InputError("its text holds half of a surrogate pair")
    return Record(
        place=place,
        video=media.path if videos else None,
        image=media.path if images and not media.data else None,
        embedded=base64.b64encode(media.data).decode() if media.data else None,
        source=row.source,
        fps=row.fps,
        seconds=seconds,
        frames=frames,
        annotation=annotation,
        prompts=prompts,
        answers=answers,
    )


def _dialogue(turns: list[_Turn]) -> tuple[list[str], list[str]]:
    """Turns that follow one another on one side, such as a system prompt and a question, are joined."""
    prompts, answers, asked = [], [], []
    for turn in turns:
        text = "\n".join(part.text or part.reference or "" for part in turn.content).strip()
        if (speaker := SPEAKERS.get(turn.role.lower())) is None:
            raise InputError(f"a turn's role is {turn.role!r}; the roles are {', '.join(SPEAKERS)}")
        if speaker == "user":
            asked.append(text)
        elif not asked:
            raise InputError("an answer follows no question")
        else:
            prompts.append("\n".join(asked))
            answers.append(text)
            asked = []
    return prompts, answers or [""]


def _without_blanks(value: Any) -> Any:
    """Parquet gives every row the columns of every other, null or empty, and those must not hide a field's other
    names. The annotation is read later, as it stands."""
    if isinstance(value, list):
        return [_without_blanks(each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _without_blanks(each) for key, each in value.items() if key != "annotation"}
    return {key: each for key, each in fields.items() if not _is_blank(each)}


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, b"", [], {})
