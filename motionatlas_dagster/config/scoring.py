"""How a model is shown a clip, and how its caption is judged."""

from typing import Literal

from pydantic import Field

from motionatlas_dagster.config.section import Section

Grounding = Literal["first_mask", "overlay_all", "box_text", "none"]


class View(Section):
    """What a model sees of one entity. Scoring and training share it, so a model is tested as it was taught."""

    grounding: Grounding = Field(
        "first_mask",
        description="first_mask outlines the first annotated frame, overlay_all every sampled one; "
        "box_text puts the first box in the prompt; none gives no cue.",
    )
    frames: int = Field(16, ge=1, le=1024, description="How many evenly spaced frames the model sees.")
    replace_nearest: bool = Field(
        False, description="The first annotated frame replaces the nearest sampled one instead of being added."
    )
    max_pixels: int = Field(224 * 32 * 32, ge=32 * 32, description="Larger frames are scaled down to this area.")


class ScoreSettings(View):
    max_new_tokens: int = Field(
        1024, ge=1, description="Most tokens in a local model's caption. The paper allows 10,240."
    )
    judge_sees_frames: bool = Field(False, description="A chat judge gets the frames as well as the caption.")
    roles: Literal["stored", "released"] = Field(
        "stored",
        description="stored: the file's option roles, inferred with care where it has none. "
        "released: the released evaluator's phrase rule, for comparing with published figures.",
    )
    max_samples: int | None = Field(None, ge=1, description="Score only so many samples, picked by a stable hash.")


class BenchmarkSettings(Section):
    path: str | None = Field(
        None, min_length=1, description="Its folder or file. Unset for `scenes`, and for a source's own checklist."
    )
