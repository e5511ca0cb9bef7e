"""How models that run in this process are run."""

from typing import Literal

from pydantic import Field

from motionatlas_dagster.config.section import Section


class LocalSettings(Section):
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    """`auto` is the GPU where there is one."""
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    """`auto` is bfloat16 where the device computes in it, and float32 elsewhere."""
    image_side: int | None = Field(None, ge=32, le=4096)
    """A frame costs as many tokens as a square of this side, in pixels. Unset: a checkpoint's own, or our default."""
    feature_cache_mb: int = Field(1024, ge=0)
    """Memory for encoded pictures, for each model."""
