"""How entities are found in bare videos, and how one that is marked in one frame is followed through its clip."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from motionatlas_dagster.config.section import Section
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.core.paths import typed_path
from motionatlas_dagster.models.local_files import content_hash

CODE_VERSION = 1
DEVICE = r"^(auto|cpu|mps|cuda(:\d+)?)$"
LEAST_SCORE = 0.1
"""Detections are stored from this score up, so that any threshold can be tried without detecting again."""
BARE_WINDOW = 20.0


class TrackSettings(Section):
    enabled: bool = False
    """Track every entity of the source that has a box or a mask in one frame only."""
    model: str = "facebook/sam2.1-hiera-tiny"
    """The hub id or folder of a SAM 2 video model."""
    fps: float = Field(8.0, gt=0)
    """About this many frames a second get a mask. The model was trained on masks at 6 a second."""
    device: str = Field("auto", pattern=DEVICE)
    """`auto` is the GPU where there is one."""
    side: int | None = Field(None, ge=256, le=2048, multiple_of=128)
    """The model's input size, in pixels. Unset: 512 on a CPU, and the model's own on a GPU."""
    window: float | None = Field(None, ge=0)
    """Longer tracks are cut into entities of at most so many seconds. 0: never. Unset: 20 for bare videos only."""

    @field_validator("window")
    @classmethod
    def _holds_motion(cls, seconds: float | None) -> float | None:
        if seconds and seconds < 1:
            raise ValueError("a window lasts a second at least; 0 switches windows off")
        return seconds

    @property
    def identity(self) -> str:
        """All that shapes a track but the clip and the seed. No weights are loaded."""
        if not self.enabled:
            return "off"
        return digest(CODE_VERSION, model_identity(self.model), self.fps, *([self.side] if self.side else []))


class DetectSettings(Section):
    model: str = Field("facebook/detr-resnet-50", min_length=1)
    """The hub id or folder of a transformers model for object detection."""
    fps: float = Field(2.0, ge=0.2, le=60)
    """The detector sees about this many frames a second. Optical flow carries the boxes between them."""
    max_pixels: int = Field(768 * 576, ge=64 * 64, le=2000 * 2000)
    """Frames are scaled to this area, unless the model takes one size only."""
    device: str = Field("auto", pattern=DEVICE)
    """`auto` is the GPU where there is one."""
    batch: int = Field(8, ge=1, le=256)
    """Frames at once on a GPU."""
    threshold: float = Field(0.7, ge=LEAST_SCORE, le=1)
    """A detection of this score begins a track. A weaker one only continues one."""
    labels: tuple[str, ...] = ()
    """Keep only these classes. Empty: all of them."""
    movers: bool = True
    """Also find things that move against the scene and have no class. Not where `labels` is set."""
    min_seconds: float = Field(1.5, ge=0)
    """A shorter track is dropped as a flicker, unless it lasts for half its shot."""
    masks: bool = False
    """Turn each box into a mask with `track.model`, at `track.fps`."""
    start: float = Field(0.0, ge=0)
    """Where to begin in each video, in seconds."""
    end: float | None = Field(None, gt=0)
    """Where to stop, in seconds. Unset: the video's end."""

    @field_validator("labels", mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        names = given.split(",") if isinstance(given, str) else given
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            return given
        return sorted({class_name(name) for name in names} - {""})

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the end, {self.end:g} s, is not after the start, {self.start:g} s")
        return self


def class_name(text: str) -> str:
    return " ".join(text.replace("_", " ").lower().split())


def model_identity(name: str) -> str:
    folder = typed_path(name)
    return content_hash(folder) if folder.is_dir() else name
