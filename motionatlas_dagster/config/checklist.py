"""How a checklist is built. The paper leaves these values open; the defaults are our choice."""

from typing import Literal

from pydantic import Field

from motionatlas_dagster.config.section import Section


class ChecklistSettings(Section):
    writer: Literal["auto", "model", "measurements"] = Field(
        "auto",
        description="model: models write questions in all six aspects, beside the measured ones. measurements: no "
        "model is asked. auto: model when the captioner and the editor are both remote.",
    )
    min_richness: int = Field(2, ge=0, description="Entities with fewer events plus distinct motions are left out.")
    max_entities: int = Field(200, ge=1, description="Most entities of a source, the richest in motion first.")
    min_confidence: float = Field(
        0.75, ge=0, le=1, description="Least confidence of a measurement that is asked about. Captions need 0.5."
    )
    max_facts: int = Field(12, ge=1, le=100, description="Most model-written facts for each event.")
    distractors: int = Field(3, ge=2, le=10, description="Wrong options in a model-written question.")
    blind_rounds: int = Field(
        2, ge=0, le=10, description="A question is dropped if guessed with no caption so many times in a row. 0: off."
    )
