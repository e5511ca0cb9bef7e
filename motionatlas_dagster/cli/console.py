"""What the commands print. Results go to standard output, and everything else to standard error."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table

if TYPE_CHECKING:
    from motionatlas_dagster.runner import build
    from motionatlas_dagster.store.table import Partition

# Captions and file names are text, never rich's markup.
output = Console(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False)

LOG_SECONDS = 30


def printable(value: object) -> str:
    """Without the control characters by which a text could steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", str(value))


def say(text: str, style: str | None = None) -> None:
    errors.print(printable(text), style=style, soft_wrap=True)


def show(text: str, style: str | None = None) -> None:
    output.print(printable(text), style=style, soft_wrap=not output.is_terminal)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def percent(value: float | None, low: float | None = None, high: float | None = None, sign: str = "") -> str:
    if value is None:
        return "-"
    interval = "" if low is None or high is None else f" ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})"
    return f"{100 * value:{sign}.1f}{interval}"


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in columns:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*("" if v is None else f"{v:.6g}" if isinstance(v, float) else printable(v) for v in row))
    if output.is_terminal:
        return output.print(table)
    wide = Console(markup=False, highlight=False, emoji=False, width=10_000)
    with wide.capture() as printed:
        wide.print(table)
    print(*(line.rstrip() for line in printed.get().splitlines()), sep="\n")


@contextmanager
def progress_bars() -> Iterator["build.Progress"]:
    """A bar for each stage that has work. Where standard error is no terminal, a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars: dict[str, TaskID] = {}
    logged = 0.0

    def update(stage: str, partition: "Partition", done: int, total: int) -> None:
        nonlocal logged
        name = printable(f"{' '.join(list(partition.values())[:2])}: {stage}")
        if not total:
            return
        if errors.is_terminal:
            if name not in bars:
                bars[name] = display.add_task(name, total=total)
            display.update(bars[name], completed=done, total=total)
        elif done == total or time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            say(f"{name} {done}/{total}")

    with Progress(*columns, console=errors, disable=not errors.is_terminal, redirect_stdout=False) as display:
        yield update
