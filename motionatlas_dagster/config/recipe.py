"""A recipe: which data, shown how, trains which model. [recipes.NAME] in motionatlas.toml."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from motionatlas_dagster.config.recipe_presets import PRESETS
from motionatlas_dagster.config.scoring import View
from motionatlas_dagster.config.section import Section
from motionatlas_dagster.config.tuning import Tuning


class DataSet(Section):
    """Without a path or groups, its name is a source's, and it is that source's caption_dataset."""

    path: str | None = Field(None, min_length=1, description="A Parquet, JSONL or JSON file, or a folder of them.")
    media: str | None = Field(None, min_length=1, description="The folder of its videos. Unset: beside the files.")
    groups: str | None = Field(
        None, min_length=1, description="In place of a path: a source, for its group narratives."
    )
    weight: float | None = Field(None, gt=0, description="Its share of the mixture. Unset for all: by size.")
    fraction: float = Field(1, gt=0, le=1, description="The share of its videos to use.")

    @model_validator(mode="after")
    def _groups_or_a_path(self) -> Self:
        if self.groups and self.path:
            raise ValueError("give either groups or a path")
        return self


class Recipe(Tuning):
    preset: str | None = Field(None, description="cpu, lora-BASE or paper-BASE. It replaces these defaults.")
    data: dict[str, DataSet] = Field(
        default_factory=dict, description="Data sets, by name. Unset: every source that is captioned."
    )
    view: View = Field(View(), description="What is not set here is as in [score].")
    ablation: Literal["general_only", "region_detail", "region_cue"] = Field(
        "region_cue",
        description="general_only: no entity captions. region_detail: the entity is not marked. region_cue: it is.",
    )
    validation_share: float = Field(
        0.02, ge=0, lt=1, description="The share of videos held out for the validation loss."
    )
    shuffle_captions: bool = Field(False, description="A control: each caption goes to another example of its set.")

    @model_validator(mode="before")
    @classmethod
    def _over_its_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("preset") is None:
            return given
        if not isinstance(given["preset"], str) or given["preset"] not in PRESETS:
            raise ValueError(f"no preset is called {given['preset']}. There are: {', '.join(PRESETS)}")
        merged = PRESETS[given["preset"]] | given
        if isinstance(given.get("view"), dict):
            merged["view"] = PRESETS[given["preset"]].get("view", {}) | given["view"]
        return merged

    @model_validator(mode="after")
    def _weights_for_all_or_none(self) -> Self:
        unweighted = [name for name, data in self.data.items() if data.weight is None]
        if 0 < len(unweighted) < len(self.data):
            raise ValueError(f"data.{unweighted[0]} has no weight; give one to every set, or to none")
        return self

    def tuning(self) -> Tuning:
        return Tuning(**self.model_dump(include=set(Tuning.model_fields)))

    def view_over(self, scoring: View) -> View:
        """A model is taught as it will be tested, unless the recipe says otherwise."""
        view = scoring.model_dump(include=set(View.model_fields)) | self.view.model_dump(exclude_unset=True)
        return View.model_validate(view | ({"grounding": "none"} if self.ablation == "region_detail" else {}))


class CheckpointSettings(Section):
    folder: str = Field(
        "checkpoints", min_length=1, description="A folder, relative to the workspace, or an s3:// URL."
    )
    base: str | None = Field(None, description="What a checkpoint is compared with if it names no base itself.")
    settle_seconds: float = Field(30, ge=0, description="A checkpoint is scored once it is unchanged for this long.")
