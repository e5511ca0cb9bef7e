"""What a materialization shows in the Dagster UI. Models' and datasets' text is escaped, so it stays text."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from motionatlas_dagster.context import Context
from motionatlas_dagster.media.picture import Picture, contact_sheet, load_strip
from motionatlas_dagster.media.render import evenly_spaced
from motionatlas_dagster.store.table import Table

ROWS = 5
PICTURES = 4


def escape(value: object) -> str:
    text = f"{value:.3g}" if isinstance(value, float) else str(value)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split())[:2000])


def markdown_table(rows: Iterable[Mapping[str, object]]) -> str:
    listed = list(rows)
    if not listed:
        return "No rows."
    lines = [map(escape, listed[0]), ["---"] * len(listed[0]), *(map(escape, row.values()) for row in listed)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def sample_rows(context: Context, table: Table[Any]) -> str:
    columns = [name for name in table.schema.names if name not in table.heavy]
    rows = islice(context.tables.rows(table, context.partition), ROWS)
    return markdown_table({name: getattr(row, name) for name in columns} for row in rows)


def picture(context: Context, strip: str) -> str:
    return picture_of(load_strip(context.tables.store, strip))


def picture_of(pictures: Sequence[Picture]) -> str:
    sheet = contact_sheet([pictures[index] for index in evenly_spaced(len(pictures), PICTURES)], height=120)
    return f"![pictures](data:image/jpeg;base64,{base64.b64encode(sheet).decode()})"
