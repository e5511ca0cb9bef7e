"""A person's decisions: kept as files that no run touches, and bound to the very thing that the person saw."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.engine.reviews.log import append_record, read_records
from motionatlas_dagster.engine.reviews.tables import NARRATIVE_SUBJECTS, REVIEWS, Action, Kind, Status, SubjectRow
from motionatlas_dagster.engine.tables import ENTITIES, EntityRow
from motionatlas_dagster.store.blobs import Store
from motionatlas_dagster.store.table import Item

STATUS_OF: dict[Action, Status] = {"accept": "accepted", "edit": "edited", "reject": "rejected"}


@dataclass(frozen=True)
class Content:
    """What a person reads and may edit. Only a question has options; an edit keeps their number and order."""

    text: str
    options: tuple[str, ...] = ()
    answer_index: int | None = None


@dataclass(frozen=True)
class Reviewed:
    content: Content
    """The person's edit where one stands; otherwise what was given."""
    row: SubjectRow
    """For the stage to yield, even where the subject is rejected: the review page and the audit tables read it."""
    rejected: str = ""
    """Why it stays out, if it does."""

    @property
    def status(self) -> Status:
        return self.row.status


def reviewed(
    item: Item, kind: Kind, subject_id: str, content: Content, event_index: int | None = None, note: str = ""
) -> Reviewed:
    """Apply the decision on one subject, if there is one. The stage needs ENTITIES, and has REVIEWS as optional."""
    seen = subject_hash(item.one(ENTITIES), content)
    decision = next((row for row in item.rows(REVIEWS) if (row.kind, row.subject_id) == (kind, subject_id)), None)
    status: Status = "unreviewed"
    result, rejected = content, ""
    if decision is not None:
        status = STATUS_OF[decision.action] if decision.subject_hash == seen else "stale"
        # New words for the same footage undo nobody's work. But a fact's edit is about an event that may have moved.
        reworded = status == "stale" and decision.same_footage
        if decision.action == "reject" and (status == "rejected" or reworded):
            rejected = "rejected in review" + (", in earlier words: look again" if reworded else "")
        if decision.text is not None and (status == "edited" or (reworded and kind == "narrative")):
            result = Content(decision.text, decision.options or (), decision.answer_index)
    given = (content.text, content.options, content.answer_index)
    return Reviewed(result, SubjectRow(item.id, kind, subject_id, seen, *given, event_index, note, status), rejected)


def subject_hash(entity: EntityRow, content: Content) -> str:
    """The same words on other footage, or with other masks, are another subject."""
    return digest(entity.media_hash, entity.track_hash, content.text, content.options, content.answer_index)


def caption_fits_entity(item: Item) -> bool:
    """False where the clip or the track was read anew since the caption. It needs ENTITIES and NARRATIVE_SUBJECTS."""
    entity = item.one(ENTITIES)
    return all(row.subject_hash == subject_hash(entity, Content(row.text)) for row in item.rows(NARRATIVE_SUBJECTS))


class Decision(BaseModel):
    model_config = ConfigDict(frozen=True)

    video: str
    """Says in which shard the entity's rows are."""
    entity_id: str
    kind: Kind
    subject_id: str
    subject_hash: str
    seen: Content
    action: Action | Literal["withdraw"]
    edit: Content | None = None
    decided_at: datetime
    reviewer: str = Field("", max_length=100, pattern=r"^[^\x00-\x1f]*$")

    @property
    def edited(self) -> tuple[str | None, tuple[str, ...] | None, int | None]:
        """The edit's text, options and key, as the `reviews` table holds them."""
        return (self.edit.text, self.edit.options, self.edit.answer_index) if self.edit else (None, None, None)

    @model_validator(mode="after")
    def _edit_fits(self) -> Self:
        if (self.action == "edit") != (self.edit is not None):
            raise ValueError("an edit, and nothing else, comes with new content")
        if self.edit is None:
            return self
        options, answer = self.edit.options, self.edit.answer_index
        if not all(text.strip() for text in (self.edit.text, *options)):
            raise ValueError("an edit cannot be empty; reject it instead")
        if re.search(r"[\x00\ud800-\udfff]", "".join((self.edit.text, *options))):
            raise ValueError("an edit holds a character that is not text")
        if len(options) != len(self.seen.options) or (answer not in range(len(options)) if options else answer):
            raise ValueError("an edit keeps the number of options, and its answer is one of them")
        if len({option.strip().casefold() for option in options}) < len(options):
            raise ValueError("two options are the same")
        return self


@dataclass(frozen=True)
class Decisions:
    """One source's decisions. Each is a new file, so an earlier one, such as a long edit, is never overwritten."""

    store: Store
    source: str

    def record(self, decision: Decision) -> None:
        append_record(self.store, self._folder(decision.entity_id), decision)

    def history(self, entity_id: str | None = None) -> dict[tuple[str, Kind, str], list[Decision]]:
        """Every decision, oldest first, by entity, kind and subject: of one entity, or of all."""
        folder = f"reviews/{self.source}" if entity_id is None else self._folder(entity_id)
        made = defaultdict(list)
        for decision in read_records(self.store, folder, Decision, "a review decision"):
            made[decision.entity_id, decision.kind, decision.subject_id].append(decision)
        return dict(sorted(made.items()))

    def current(self, entity_id: str | None = None) -> list[Decision]:
        """The latest decision on each subject, leaving out withdrawn ones."""
        return [latest for *_, latest in self.history(entity_id).values() if latest.action != "withdraw"]

    def _folder(self, entity_id: str) -> str:
        return f"reviews/{self.source}/{digest(entity_id)}"


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
