"""The tables of scoring. Each is partitioned by all that a score must be named by, so none overwrites another."""

from dataclasses import dataclass
from typing import Literal

from motionatlas_dagster.store.table import Table


@dataclass(frozen=True)
class Prediction:
    sample_id: str
    video: str
    model: str
    """The model's full name, or where the ready text came from."""
    text: str
    shown_frames: tuple[int, ...] = ()
    outlined_frames: tuple[int, ...] = ()
    cut_off: bool = False


@dataclass(frozen=True)
class Judged:
    """One question's result. Failed ones exist only in memory: the table holds results alone."""

    question_id: str
    sample_id: str
    video: str
    video_type: str = "video"
    source: str = ""
    aspect: str = ""
    attribute: str = ""
    key_origin: str = ""
    answer_index: int | None = None
    judge_index: int | None = None
    classification: Literal["correct", "wrong", "miss", "measured", "failed"] = "failed"
    """`measured`: a DREAM-1K caption, which has the two shares below in place of a verdict."""
    released_classification: str | None = None
    """What the released evaluator's phrase rule makes of the same pick."""
    event_recall: float | None = None
    event_precision: float | None = None
    error: str = ""


@dataclass(frozen=True)
class Score:
    """Rates are over the questions that did not fail, and null where there are none."""

    scope: str
    """overall, aspect, source, attribute, key_origin or video_type."""
    name: str
    total: int
    correct: int
    wrong: int
    miss: int
    failed: int
    videos: int
    complete: bool
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    recall: float | None = None
    recall_low: float | None = None
    recall_high: float | None = None
    precision: float | None = None
    precision_low: float | None = None
    precision_high: float | None = None
    weighted_score: float | None = None
    weighted_score_low: float | None = None
    weighted_score_high: float | None = None
    f1: float | None = None
    f1_low: float | None = None
    f1_high: float | None = None
    terms: str = ""
    """A hash of the questions, their masks, the prompts and the judge. Only scores on the same terms compare."""
    marking: str = ""
    """The same without the prompt that asks for a caption, which ready captions do not have."""
    benchmark_hash: str = ""
    """Of all the benchmark's questions and masks, also those that `score.max_samples` left out."""


_SHOWN = ("benchmark", "checkpoint", "grounding", "frames", "variant")
PREDICTIONS = Table("predictions", Prediction, partition_columns=_SHOWN)
JUDGMENTS = Table("judgments", Judged, partition_columns=(*_SHOWN, "judge"), heavy=("error",))
BENCHMARK_SCORES = Table("benchmark_scores", Score, partition_columns=(*_SHOWN, "judge", "roles"))
