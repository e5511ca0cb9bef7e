"""The data engine's settings. Where the paper leaves a value open, the default is our choice."""

from typing import Literal

from pydantic import Field

from motionatlas_dagster.config.section import Section

Outline = Literal["outside", "centred"]
_OUTLINE = "Where the outline is drawn: outside the mask, or centred on its edge (the paper's; it hides thin limbs)."


class FilterSettings(Section):
    score: Literal["scene", "paper"] = Field("scene", description="scene: camera motion removed. paper: raw flow.")
    threshold: float | None = Field(
        None, ge=0, description="Entities with a lower motion score are dropped. 0 keeps everything. Unset: 0.5."
    )


class OverviewSettings(Section):
    frames: int = Field(16, ge=2, le=100, description="Uncropped frames shown for the events and the global caption.")
    max_pixels: int = Field(224 * 32 * 32, ge=32 * 32, le=2000 * 2000, description="Largest area of each frame.")
    outline: Outline = Field("outside", description=_OUTLINE)


class EventSettings(Section):
    min_seconds: float = Field(0.7, ge=0, description="No event is shorter, unless the whole track is.")
    max_events: int = Field(8, ge=1, le=100, description="Most events of one entity. Shot cuts may add more.")


class MeasureSettings(Section):
    enabled: bool = Field(True, description="Measure motion, and use it for borders, evidence and corrections.")


class RelationSettings(Section):
    enabled: bool = Field(True, description="Relate and name the entities of a video. It needs measure.enabled.")
    most_told: int = Field(6, ge=0, le=100, description="Most relations in a narrative. The table has them all.")
    groups: bool = Field(True, description="Write one narrative for each group of entities that interact.")


class CropSettings(Section):
    enabled: bool = Field(True, description="Off: events are captioned from uncropped frames.")
    padding: float = Field(0.2, ge=0, le=10, description="Added on each side, as a share of the merged box's size.")
    frames: int = Field(12, ge=1, le=100, description="Frames shown for each event.")
    max_pixels: int = Field(448 * 448, ge=32 * 32, le=2000 * 2000, description="Largest area of each crop.")
    outline: Outline = Field("outside", description=_OUTLINE)


class BootstrapSettings(Section):
    enabled: bool = Field(True, description="Off: one caption for each event, with no comparison or referee.")
    temperature: float = Field(0.6, gt=0, le=2, description="Sampling temperature of an event's two captions.")
    max_conflicts: int = Field(
        6, ge=0, le=50, description="Most conflicts refereed in an event. Claims in further ones are dropped."
    )
    confirm: bool = Field(True, description="Show the referee every claim that only one rollout makes, among decoys.")
    cannot_tell: Literal["drop", "keep"] = Field(
        "drop", description="Drop or keep a claim that the referee can neither confirm nor deny. Kept: no support."
    )


class CaptionSettings(Section):
    enabled: bool = Field(True, description="Off: no model is called, and narratives hold only what was measured.")
    local_frames: int = Field(1, ge=1, le=100, description="Frames of an event that a local model is shown.")
    local_tokens: int = Field(20, ge=8, le=4096, description="Most tokens in a local model's caption.")
    style: Literal["auto", "full"] = Field(
        "auto", description="Auto gives local models brief prompts. Full gives them the remote models' prompts."
    )
    verify: bool = Field(True, description="Keep a small local model's words only if `models.verifier` agrees.")
    paper_prompts: bool = Field(
        False, description="Ask only what the paper's method asks: no typed claims, decoys or citations by clause."
    )


class GlobalCaptionSettings(Section):
    enabled: bool = Field(True, description="Caption the whole clip too, for the setting and the timeline.")
