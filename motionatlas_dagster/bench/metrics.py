"""Scores and paired differences, from judged questions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from motionatlas_dagster.bench.intervals import Estimate, Statistic, Sums, bounded, symmetric
from motionatlas_dagster.bench.tables import Judged, Score
from motionatlas_dagster.errors import InputError

WRONG_PENALTY = 0.5
SCOPES = ("aspect", "source", "attribute", "key_origin", "video_type")

# Over the sums of correct, wrong and miss.
_OF_CHOICES: dict[str, Statistic] = {
    "accuracy": lambda sums: sums[..., 0] / sums.sum(-1),
    "recall": lambda sums: sums[..., :2].sum(-1) / sums.sum(-1),
    "precision": lambda sums: sums[..., 0] / sums[..., :2].sum(-1),
    "weighted_score": lambda sums: (sums[..., 0] - WRONG_PENALTY * sums[..., 1]) / sums.sum(-1),
}


def _mean_of_sources(sums: Sums, column: int) -> Sums:
    captions = sums[..., 0::3]
    return (sums[..., column::3] / np.maximum(captions, 1)).sum(-1) / (captions > 0).sum(-1)


def _f1(sums: Sums) -> Sums:
    recall, precision = _mean_of_sources(sums, 1), _mean_of_sources(sums, 2)
    return 2 * recall * precision / np.maximum(recall + precision, 1e-300)


# DREAM-1K: over the sums of captions, recall and precision for each source. F1 comes last, from the two means.
_OF_EVENTS: dict[str, Statistic] = {
    "recall": lambda sums: _mean_of_sources(sums, 1),
    "precision": lambda sums: _mean_of_sources(sums, 2),
    "f1": _f1,
}


@dataclass(frozen=True)
class Difference:
    """The first's score less the second's, on the questions that both have a result for."""

    questions: int
    videos: int
    left_out: int
    first: Score
    second: Score
    metrics: dict[str, Estimate]


def summarise(judged: Sequence[Judged], scope: str = "overall", name: str = "all") -> Score:
    counts = Counter(row.classification for row in judged)
    done = [row for row in judged if row.classification != "failed"]
    by_video, statistics = _sums(done)
    figures: dict[str, Any] = {}
    for metric, statistic in statistics.items():
        estimate = bounded(by_video, statistic, -WRONG_PENALTY if metric == "weighted_score" else 0)
        figures |= {metric: estimate.value, f"{metric}_low": estimate.low, f"{metric}_high": estimate.high}
    outcomes = counts["correct"], counts["wrong"], counts["miss"], counts["failed"]
    return Score(scope, name, len(judged), *outcomes, len(by_video), not counts["failed"], **figures)


def breakdown(judged: Sequence[Judged]) -> list[Score]:
    """The overall score, then one for each aspect, source and so on that the questions name."""
    scores = [summarise(judged)]
    for scope in SCOPES:
        groups = defaultdict(list)
        for row in judged:
            groups[getattr(row, scope)].append(row)
        if any(groups):
            scores += [summarise(rows, scope, name or "unnamed") for name, rows in sorted(groups.items())]
    return scores


def paired_difference(first: Sequence[Judged], second: Sequence[Judged]) -> Difference:
    others = {row.question_id: row for row in second}
    if others.keys() != {row.question_id for row in first}:
        raise InputError("the two were not asked the same questions, so their difference cannot be paired")
    pairs = [(row, others[row.question_id]) for row in first]
    pairs = [pair for pair in pairs if all(row.classification != "failed" for row in pair)]
    ones, twos = [one for one, _ in pairs], [two for _, two in pairs]
    (sums, statistics), (other_sums, _) = _sums(ones), _sums(twos)
    both, half = np.hstack([sums, other_sums]), sums.shape[1]

    def difference(metric: str, statistic: Statistic) -> Estimate:
        most = 1 + WRONG_PENALTY if metric == "weighted_score" else 1
        return symmetric(both, lambda sums: statistic(sums[..., :half]) - statistic(sums[..., half:]), most)

    metrics = {metric: difference(metric, statistic) for metric, statistic in statistics.items()}
    return Difference(len(pairs), len(sums), len(first) - len(pairs), summarise(ones), summarise(twos), metrics)


def _sums(done: Sequence[Judged]) -> tuple[Sums, dict[str, Statistic]]:
    """A row of sums for each video, and the statistics that read them."""
    videos = {video: number for number, video in enumerate(sorted({row.video for row in done}))}
    if done and done[0].classification == "measured":
        sources = sorted({row.source for row in done})
        shares = np.zeros((len(videos), len(sources), 3))
        for row in done:
            shares[videos[row.video], sources.index(row.source)] += (1, row.event_recall, row.event_precision)
        return shares.reshape(len(videos), -1), _OF_EVENTS
    sums = np.zeros((len(videos), 3))
    for row in done:
        sums[videos[row.video], ("correct", "wrong", "miss").index(row.classification)] += 1
    return sums, _OF_CHOICES
