"""The files that hold a table of boxes: delimited text, or a JSON list of rows as supervision's JSONSink writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.big_json import elements, first_elements
from motionatlas_dagster.sources.delimited import headed_rows
from motionatlas_dagster.sources.files import head
from motionatlas_dagster.sources.table_columns import MEANING, Columns, from_headings, in_order, named, plain

SEPARATORS = ",;\t| "


@dataclass(frozen=True)
class Table:
    file: Path
    columns: Columns
    separator: str = ""
    """Empty for JSON."""
    header_line: int = 0

    def place(self, number: int | None) -> str:
        return f"{'line' if self.separator else 'row'} {number}"

    def rows(self) -> Iterator[tuple[int, list[str] | InputError]]:
        if self.separator:
            yield from headed_rows(self.file, self.separator, self.header_line)
            return
        for number, (_, row) in enumerate(elements(self.file), 1):
            if isinstance(row, dict):
                values = map(_flat(row).get, self.columns.headings)
                yield number, ["" if value is None else str(value).strip() for value in values]
            else:
                yield number, InputError("is not an object")


def find_table(file: Path, given: str | None) -> Table | None:
    """None unless the file's columns, by their headings and `given`, hold a frame and a box."""
    if given and (ordered := in_order(given)):
        return None if file.suffix.lower() == ".json" else _without_header(file, ordered)
    named(given)  # A mistake in it is reported whatever the file holds.
    return next((table for table in readings(file, given) if table.columns.complete), None)


def readings(file: Path, given: str | None = None) -> Iterator[Table]:
    """Each way to take one of the opening lines for the header. A title may stand above it."""
    if file.suffix.lower() == ".json":
        if keys := [key for row in first_elements(file) if isinstance(row, dict) for key in _flat(row)]:
            yield Table(file, from_headings(list(dict.fromkeys(keys)), given))
        return
    for number, line in enumerate(_opening_lines(file), 1):
        if re.search(r"[^\W\d_]", line):
            for separator in filter(line.__contains__, SEPARATORS):
                yield Table(file, from_headings(_split(line, separator), given), separator, number)


def lacking(file: Path, given: str | None) -> str:
    """Why `find_table` finds no table in the file, and what to do."""

    def likeness(table: Table) -> tuple[int, int]:
        return len(table.columns.places), len(table.columns.headings) - 100 * table.header_line

    if (best := max(readings(file), key=likeness, default=None)) is None:
        return f"{file}: has no header. Give its columns in order, as in --columns frame,track,x,y,w,h"
    pairs = given if given and "=" in given else None
    columns = from_headings(best.columns.headings, pairs)
    has = f"{file}: has the columns {', '.join(columns.headings):.300}"
    words = set(map(plain, columns.headings))
    if absent := [word for word in named(pairs).values() if word not in {*words, ""}]:
        return f"{has}, and none called {absent[0]}"
    if "frame" not in columns.places and {"trackerid", "xmin"} <= words:
        return (
            f"{has}, and none is known to be the frame. supervision's sinks write one only if given it: "
            'sink.append(detections, {"frame": index}). If one of these is the frame, give --columns frame=NAME'
        )
    wishes = {"frame": "frame=NAME"} if "frame" not in columns.places else {}
    wishes |= {} if columns.convention else {"box": "x=NAME,y=NAME,w=NAME,h=NAME"}
    return (
        f"{has}, and none is known to be the {' or the '.join(wishes)}. A table needs video, track, frame and either "
        f"x, y, w, h or x1, y1, x2, y2 or cx, cy, w, h. Name its columns, as in --columns {','.join(wishes.values())}"
    )


def is_heading(cell: str, columns: Columns) -> bool:
    """Whether a cell of the frame's column is the header again, as where files were joined."""
    return MEANING.get(plain(cell)) == "frame" or cell == columns.headings[columns.places["frame"]]


def _without_header(file: Path, columns: Columns) -> Table | None:
    """The table begins at the first line that is mostly numbers. A title or a header above it is passed over."""
    for number, line in enumerate(_opening_lines(file)):
        for separator in ";\t|, ":
            cells = _split(line, separator)
            if (
                len(cells) >= len(columns.headings)
                and sum(cell[-1:].isdecimal() and not cell[0].isalpha() for cell in cells) >= 3
            ):
                rest = (f"column {place + 1}" for place in range(len(columns.headings), len(cells)))
                whole = Columns((*columns.headings, *rest), columns.places, twice=columns.twice)
                return Table(file, whole, separator, number)
    return None


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """Ultralytics' `summary()` keeps a box's corners in an object of their own."""
    box: dict[str, Any] = next((row[key] for key in ("box", "bbox") if isinstance(row.get(key), dict)), {})
    return {key: value for key, value in row.items() if value is not box} | box


def _opening_lines(file: Path) -> list[str]:
    return re.split(r"\r\n|\r|\n", head(file, 2**16))[:30]


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip(' "\t\ufeff') for cell in (line.split() if separator == " " else line.split(separator))]
