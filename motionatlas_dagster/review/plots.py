"""The report's plots, each as an SVG in a data URI. As an image, an SVG can run nothing and fetch nothing."""

import base64
import io
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from motionatlas_dagster.review.boards import Board
from motionatlas_dagster.review.findings import Cost, MotionScores, Referee, Step

BLUE, GREEN, AMBER, RED, PURPLE, GREY, INK = "#2563c9", "#17794a", "#d98a1f", "#bd2c2c", "#7446c2", "#aab1bc", "#1c2330"
_STYLE = {
    # Names are text: "$" starts no formula, and the browser draws any script.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "motionatlas",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}


def _plot(draw: Callable[..., None]) -> Callable[..., str]:
    @wraps(draw)
    def as_uri(*data: Any) -> str:
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, buffer = Figure((6, 2.6), layout="constrained"), io.BytesIO()
            draw(figure.add_subplot(), *data)
            figure.savefig(buffer, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()

    return as_uri


def _rows(axes: Any, names: Sequence[str]) -> range:
    printable = (re.sub(r"[\x00-\x1f]", " ", name) for name in names)
    labels = [textwrap.fill(name, 32, max_lines=2, placeholder="…") for name in printable]
    axes.figure.set_figheight(0.75 + (0.4 if any("\n" in label for label in labels) else 0.26) * len(names))
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    return range(len(names))


def _counts(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(5, integer=True))
    axis.set_major_formatter("{x:,.0f}")


@_plot
def funnel(axes: Any, steps: Sequence[Step]) -> None:
    rows, left = _rows(axes, [step.stage for step in steps]), np.zeros(len(steps))
    for status, colour in (("done", BLUE), ("rejected", AMBER), ("failed", RED), ("waiting", GREY)):
        if any(widths := [step.counts[status] for step in steps]):
            axes.barh(rows, widths, 0.7, left, color=colour, label=status)
            left += widths
    for row, step in zip(rows, steps, strict=True):
        label = f"{step.counts['done']:,}" + ("" if step.counts["done"] == left[row] else f" of {left[row]:,.0f}")
        axes.annotate(label, (left[row], row), (4, 0), textcoords="offset points", va="center")
    _counts(axes.xaxis)
    axes.set(xlabel="entities", xlim=(0, max(left.max(), 1) * 1.35))
    if left.any():
        axes.figure.legend(loc="outside upper center", ncols=4)
        axes.figure.set_figheight(axes.figure.get_figheight() + 0.2)


@_plot
def motion(axes: Any, scores: MotionScores) -> None:
    """On a log scale, on which a score of 0 falls into the first bar."""
    least = min(0.01, scores.threshold / 3 or 0.01)
    edges = np.geomspace(least, max(*scores.kept, *scores.dropped, scores.threshold, 1) * 1.3, 41)
    groups = [np.maximum(each, least) for each in (scores.dropped, scores.kept)]
    axes.hist(groups, edges, stacked=True, color=[AMBER, BLUE], label=["dropped", "kept"])
    if scores.threshold:
        axes.axvline(scores.threshold, color=INK, linestyle="--", linewidth=1, label=f"threshold {scores.threshold:g}")
    axes.set(
        xscale="log", xlabel=f"{scores.score} score, in % of the picture's longer side a second", ylabel="entities"
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    _counts(axes.yaxis)
    axes.figure.legend(loc="outside upper center", ncols=3)


@_plot
def shares(axes: Any, counts: Counter[str], kinds: Mapping[str, tuple[str, str]], unit: str) -> None:
    """`kinds` gives each key's label and colour."""
    values = [counts[key] for key in kinds]
    bars = axes.barh(
        _rows(axes, [name for name, _ in kinds.values()]), values, 0.7, color=[c for _, c in kinds.values()]
    )
    axes.bar_label(bars, [f"{value:,} ({value / counts.total():.0%})" for value in values], padding=4)
    _counts(axes.xaxis)
    axes.set(xlabel=unit, xlim=(0, max(values) * 1.3))


@_plot
def reliability(axes: Any, referees: Sequence[Referee]) -> None:
    for row, each in zip(_rows(axes, [each.name for each in referees]), referees, strict=True):
        axes.plot([each.low, each.high], [row, row], color=PURPLE, clip_on=False)
        axes.plot(each.distractors / each.asked, row, "o", color=PURPLE, clip_on=False)
    axes.axvline(1 / 3, color=INK, linestyle="--", linewidth=1)
    axes.annotate("guessing", (1 / 3, 1), (0, 2), ("data", "axes fraction"), "offset points", ha="center")
    axes.figure.set_figheight(axes.figure.get_figheight() + 0.2)
    axes.set(xlim=(0, 1), xlabel="distractor picked, with 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


@_plot
def cost(axes: Any, costs: Sequence[Cost]) -> None:
    """In dollars where every reply has a price and some cost money, and in tokens otherwise."""
    priced = all(each.usd is not None for each in costs) and any(each.usd for each in costs)
    totals: dict[str, float] = {}
    for each in costs:
        amount = (each.usd or 0) if priced else each.input_tokens + each.output_tokens
        totals[each.stage] = totals.get(each.stage, 0) + amount
    bars = axes.barh(_rows(axes, list(totals)), list(totals.values()), 0.7, color=BLUE)
    axes.bar_label(bars, [dollars(total) if priced else f"{total:,}" for total in totals.values()], padding=4)
    axes.set(xlabel="US dollars" if priced else "tokens", xlim=(0, (max(totals.values()) or 1) * 1.25))
    if priced:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    else:
        _counts(axes.xaxis)


@_plot
def leaderboard(axes: Any, board: Board) -> None:
    names = [name if score.complete else f"{name} (incomplete)" for name, score in board.scores]
    for row, (_, score) in zip(_rows(axes, names), board.scores, strict=True):
        value, low, high = (getattr(score, board.metric + part) for part in ("", "_low", "_high"))
        colour = BLUE if score.complete else GREY
        if low is not None and high is not None:
            axes.plot([low, high], [row, row], color=colour, clip_on=False)
        if value is not None:
            axes.plot(value, row, "o", color=colour, clip_on=False)
    axes.set(xlim=(0, 1), xlabel=f"{board.metric}, with 95% interval")
    axes.grid(axis="x", color="#eceef1")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
