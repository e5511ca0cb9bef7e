"""How motion is scored. The paper fixes `alpha` and the percentile; the rest are our choice."""

from pydantic import Field

from motionatlas_dagster.config.section import Section

DEFAULT_THRESHOLDS: dict[str, float] = {"paper": 0.5, "scene": 0.5}
"""The least score that the filter keeps. Scores are in percent of the picture's longer side a second."""


class MotionSettings(Section):
    pairs_per_second: float = Field(
        8, gt=0, le=240, description="Frame pairs a second on which optical flow is computed."
    )
    side: int = Field(480, ge=160, le=2048, description="Frames are scaled to this longer side for optical flow.")
    alpha: float = Field(0.3, ge=0, description="Motion score: weight of the raw flow inside the entity.")
    gamma: float = Field(0.5, ge=0, description="Motion score: exponent of the share of frame pairs that move.")
    percentile: float = Field(90, ge=0, le=100, description="Motion score: the percentile taken over frame pairs.")
    moving_above: float = Field(0.5, ge=0, description="Motion score: a frame pair above this counts as moving.")
    band_width: float = Field(0.25, gt=0, description="Width of the band around the entity, as a share of its size.")
    band_weight: float = Field(0.5, ge=0, le=1, description="The band's weight in the surroundings' flow.")
