"""Text tables, whichever separator they were saved with."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.sources.files import open_text

_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")


def number_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row of a table of numbers, without empty rows and `#` comments."""
    with open_text(path) as file:
        for line_number, line in enumerate(file, 1):
            line = line.replace('"', "").strip(" \t\n\ufeff\xa0\x1a")
            if line.strip(",;|\t ") and not line.startswith(("#", "sep=")):
                yield line_number, _cells(line)


def _cells(line: str) -> list[str]:
    # A comma separates only where nothing else does; otherwise it is a decimal mark.
    if separator := next((mark for mark in ";|" if mark in line), None):
        cells = line.split(separator)
    else:
        cells = line.split() if re.search(r"[^,\s]\s+[^,\s]", line) else line.split(",")
    while not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def headed_rows(path: Path, separator: str, header_line: int) -> Iterator[tuple[int, list[str]]]:
    """As `number_rows`, for the rows below the header of a table that may hold quoted text."""
    with open_text(path) as file:
        lines = (line.strip(" ") for line in itertools.islice(file, header_line, None))
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        start = header_line + 1
        try:
            for row in rows:
                if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith("# "):
                    yield start, cells
                start = header_line + rows.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {start}: not valid CSV: {error}") from error


def number(cell: str, what: str) -> float:
    text = cell.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise InputError(f"{what} is {cell!r:.40}, which is not a number")
    return value


def whole_number(cell: str, what: str) -> int:
    if (value := number(cell, what)) % 1:
        raise InputError(f"{what} is {cell!r:.40}, which is not a whole number")
    return int(value)
