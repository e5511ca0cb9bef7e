"""Rows of the released region captions and of the general sets, each in its own format, as one kind of record."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import ijson
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.files import is_clutter, open_text, reading
from motionatlas_dagster.sources.records import rows_of
from motionatlas_dagster.sources.values import Loose, Rate, parse

SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".json")
MARKER = re.compile(r"\s*<(?:image|video)>\s*")
SPEAKERS = {"system": "user", "user": "user", "human": "user", "assistant": "model", "gpt": "model"}


class Record(BaseModel):
    place: str
    video: str | None = None
    image: str | None = None
    embedded: str | None = None
    """An image's bytes, in base 64."""
    source: str | None = None
    fps: float | None = None
    seconds: tuple[float | None, float | None] = (None, None)
    """The part of the video that is meant."""
    annotation: Any = None
    prompts: list[str]
    """Empty for a bare caption, which is asked for with our own prompt."""
    answers: list[str]


def _decoded(value: Any) -> Any:
    """Parquet files often keep nested values as JSON text."""
    return json.loads(value) if isinstance(value, str) else value


def _single(value: Any) -> Any:
    if isinstance(value, list) and len(value) > 1:
        raise ValueError("should be one video or image, not several")
    return (value[0] if value else None) if isinstance(value, list) else value


def _as_media(value: Any) -> Any:
    value = _single(value)
    return {"path": value} if isinstance(value, str) else {"bytes": value} if isinstance(value, bytes) else value


class _Media(Loose):
    path: str | None = Field(None, validation_alias=AliasChoices("path", "video_file", "image_file"))
    data: bytes | None = Field(None, validation_alias="bytes")
    start_time: float | None = None
    end_time: float | None = None
    frame_indices: None = None
    time_indices: None = None
    """A row that picks its own frames is refused: its caption may not be true of ours."""


Media = Annotated[_Media | None, BeforeValidator(_as_media)]


class _Part(Loose):
    text: str | None = None
    reference: str | None = None
    video: Media = None
    image: Media = None


class _Turn(Loose):
    role: str = Field(validation_alias=AliasChoices("role", "from"))
    content: Annotated[list[_Part], BeforeValidator(lambda v: [{"text": v}] if isinstance(v, str) else v)] = Field(
        validation_alias=AliasChoices("content", "value")
    )


class _Row(Loose):
    video: Media = Field(None, validation_alias=AliasChoices("video", "videos", "video_path"))
    image: Media = Field(None, validation_alias=AliasChoices("image", "images"))
    turns: Annotated[list[_Turn], BeforeValidator(_decoded)] = Field(
        [], validation_alias=AliasChoices("messages", "conversations")
    )
    question: str = ""
    answer: str = Field("", validation_alias=AliasChoices("caption", "chosen", "answer"))
    source: str | None = None
    fps: Rate | None = None
    start_time: float | None = None
    end_time: float | None = None


def record_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    with reading(path):
        found = sorted(file for file in path.iterdir() if not is_clutter(file.name)) if path.is_dir() else [path]
    if not (files := [file for file in found if file.suffix.lower() in SUFFIXES and file.is_file()]):
        raise InputError(f"{path}: is not, and does not hold, a file ending in {', '.join(SUFFIXES)}")
    if len({file.suffix.lower() == ".parquet" for file in files}) > 1:
        return [file for file in files if file.suffix.lower() == ".parquet" or _refuse_mixed(file)]
    return files


def read_records(file: Path) -> Iterator[tuple[str, Record | InputError]]:
    for where, row in _array_rows(file) if _is_array(file) else rows_of(file):
        place = f"{file.name}, {where}"
        try:
            yield place, row if isinstance(row, InputError) else _record(row, place)
        except InputError as error:
            yield place, error


def _refuse_mixed(file: Path) -> bool:
    """A .json beside Parquet files describes them. Rows in both forms may be the same rows twice."""
    if file.suffix.lower() != ".json":
        raise InputError(f"{file.parent}: holds rows both as JSONL and as Parquet; name the file to read")
    return False


def _is_array(file: Path) -> bool:
    if file.suffix.lower() == ".parquet":
        return False
    with open_text(file) as text:
        return text.read(4096).lstrip().startswith("[")


def _array_rows(file: Path) -> Iterator[tuple[str, Any]]:
    with reading(file), file.open("rb") as stream:
        stream.seek(3 if stream.read(3) == b"\xef\xbb\xbf" else 0)
        try:
            yield from ((f"item {n}", row) for n, row in enumerate(ijson.items(stream, "item", use_float=True), 1))
        except ijson.JSONError as error:
            raise InputError(f"{file}: not valid JSON: {str(error).splitlines()[0]}") from error


def _record(value: Any, place: str) -> Record:
    row = parse(_Row, _without_nulls(value))
    parts = [part for turn in row.turns for part in turn.content]
    videos = [m for m in (row.video, *(part.video for part in parts)) if m and m.path]
    images = [m for m in (row.image, *(part.image for part in parts)) if m and (m.path or m.data)]
    if len({(media.path, media.data) for media in videos + images}) != 1:
        raise InputError("has several videos or images" if videos or images else "has no video or image")
    media, annotation = (videos + images)[-1], value.get("annotation") or None
    prompts, answers = _dialogue(row.turns) if row.turns else ([row.question] if row.question else [], [row.answer])
    if annotation is not None:
        prompts, answers = [], [row.answer or answers[0]]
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
        seconds=(media.start_time or row.start_time, media.end_time or row.end_time),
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


def _without_nulls(value: Any) -> Any:
    """Parquet gives every row the columns of every other, as nulls. The annotation is read later, as it stands."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None and key != "annotation"}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
