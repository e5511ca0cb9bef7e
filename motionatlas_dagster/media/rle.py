"""COCO run-length masks, worked on as runs so that no full-size mask is needed."""

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from motionatlas_dagster.errors import InputError

Runs = NDArray[np.int64]
Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels; x2 and y2 are exclusive."""

SPECK_SHARE = 0.04
"""A detached part holding less of the mask than this does not count towards its box."""


def parse_counts(counts: str) -> Runs:
    """Expand a compressed counts string: 5 bits a character, low first, each run relative to the one two back."""
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    if codes.size == 0 or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise InputError("broken RLE: the counts string is cut short or holds foreign characters")
    ends = np.flatnonzero(codes & 32 == 0)
    starts = np.concatenate(([0], ends[:-1] + 1))
    lengths = ends - starts + 1
    if lengths.max() > 7:
        raise InputError("broken RLE: a run is longer than any picture")
    places = np.arange(codes.size) - np.repeat(starts, lengths)
    runs = np.add.reduceat((codes & 31) << (5 * places), starts)
    runs -= ((codes[ends] >> 4) & 1) << (5 * lengths)
    runs[1::2] = np.cumsum(runs[1::2])
    runs[2::2] = np.cumsum(runs[2::2])
    return runs


def listed_counts(counts: object) -> Runs:
    """Uncompressed counts, which some tools write as whole floats."""
    if not isinstance(counts, list | tuple | np.ndarray) or not all(
        isinstance(run, int | float | np.integer) and -(2**40) < run < 2**40 and run == int(run) for run in counts
    ):
        raise InputError("broken RLE: its counts are neither a string nor a list of whole numbers")
    return np.asarray(counts, np.int64)


def check_runs(runs: Runs, width: int, height: int) -> None:
    # pycocotools decodes such runs to garbage without complaint.
    if runs.size == 0 or runs.min() < 0 or runs.sum() != width * height:
        raise InputError(f"broken RLE: its runs cover {runs.sum()} pixels, but its size is {width}x{height}")


def compress(runs: Runs, width: int, height: int) -> str:
    rle = coco.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return str(rle["counts"].decode())


def encode(mask: NDArray[np.generic]) -> str:
    return str(coco.encode(np.asfortranarray(mask != 0).view(np.uint8))["counts"].decode())


def sample(runs: Runs, height: int, xs: NDArray[np.integer], ys: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether each pixel is inside the mask; `xs` and `ys` broadcast together."""
    return np.searchsorted(np.cumsum(runs), xs * height + ys, side="right") & 1 == 1


def column_spans(runs: Runs, height: int) -> tuple[Runs, Runs, Runs]:
    """The mask as vertical strokes: column, first row, and the row after the last."""
    edges = np.cumsum(runs)
    stops = edges[1::2]
    starts = edges[0::2][: stops.size]
    starts, stops = starts[stops > starts], stops[stops > starts]
    pieces = (stops - 1) // height - starts // height + 1
    within = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    columns = np.repeat(starts // height, pieces) + within
    tops = np.maximum(np.repeat(starts, pieces) - columns * height, 0)
    bottoms = np.minimum(np.repeat(stops, pieces) - columns * height, height)
    return columns, tops, bottoms


def main_box(runs: Runs, height: int) -> Box:
    """The box of a non-empty mask without its stray specks. Parts split by an occluder stay in."""
    columns, tops, bottoms = column_spans(runs, height)
    for _ in range(2):
        for along_x in (True, False):
            starts, stops = (columns, columns + 1) if along_x else (tops, bottoms)
            keep = _outside_specks(starts, stops, bottoms - tops)
            columns, tops, bottoms = columns[keep], tops[keep], bottoms[keep]
    return float(columns.min()), float(tops.min()), float(columns.max() + 1), float(bottoms.max())


def _outside_specks(starts: Runs, stops: Runs, areas: Runs) -> NDArray[np.bool_]:
    """Group the strokes that overlap or touch along one axis, and mark those in groups that are not specks."""
    order = np.argsort(starts, kind="stable")
    group = np.zeros(starts.size, np.int64)
    group[order[1:]] = np.cumsum(starts[order[1:]] > np.maximum.accumulate(stops[order])[:-1])
    group_areas = np.bincount(group, areas)
    return np.asarray(group_areas[group] >= SPECK_SHARE * group_areas.max())
