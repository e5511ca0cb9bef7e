"""What there is to decide on, set against the decisions as they stand now, which may be newer than the last run."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from motionatlas_dagster.engine.reviews.decisions import STATUS_OF, Content, Decision, subject_hash
from motionatlas_dagster.engine.reviews.tables import FACT_SUBJECTS, NARRATIVE_SUBJECTS, QUESTION_SUBJECTS, Kind, Status
from motionatlas_dagster.engine.tables import ENTITIES, NARRATIVES
from motionatlas_dagster.review.snapshot import Snapshot


@dataclass(frozen=True)
class Subject:
    kind: Kind
    subject_id: str
    subject_hash: str
    content: Content
    event_index: int | None = None
    note: str = ""
    status: Status | Literal["gone"] = "unreviewed"
    """Gone: a decision is left, but the last run made no such subject. `content` is then what the person saw."""
    decision: Decision | None = None
    same_footage: bool = False
    """The decision was made on the clip and the masks that the entity has now."""
    revision: int = 0
    """How many decisions have been made on it, withdrawals among them."""
    dropped: str = ""
    """Why the last run left a fact without a question."""


def subjects_of(
    snapshot: Snapshot, video: str, entity_ids: Collection[str], decisions: Iterable[Decision]
) -> dict[str, list[Subject]]:
    """By entity: its narrative, facts and questions. The entities share a shard with `video`."""
    entities = {row.entity_id: row for row in snapshot.rows(ENTITIES, video, entity_ids)}
    waiting = {(each.entity_id, each.kind, each.subject_id): each for each in decisions}
    found: dict[str, list[Subject]] = defaultdict(list)

    def add(entity_id: str, kind: Kind, name: str, seen: str, content: Content, event: int | None, note: str) -> None:
        decision = waiting.pop((entity_id, kind, name), None)
        status: Status = "unreviewed"
        if decision is not None and decision.action != "withdraw":
            status = STATUS_OF[decision.action] if decision.subject_hash == seen else "stale"
        entity = entities.get(entity_id)
        same = bool(decision and entity and subject_hash(entity, decision.seen) == decision.subject_hash)
        found[entity_id].append(Subject(kind, name, seen, content, event, note, status, decision, same))

    # The narratives themselves, so that a source can be reviewed as soon as they are built.
    for narrative in snapshot.rows(NARRATIVES, video, entities):
        name, content = narrative.entity_id, Content(narrative.text)
        add(name, "narrative", name, subject_hash(entities[name], content), content, None, "")
    # Until its successor exists, the last caption is still released, and so still to be decided on.
    held = entities.keys() - found.keys()
    for table, names in (
        (NARRATIVE_SUBJECTS, held),
        (FACT_SUBJECTS, set(entities)),
        (QUESTION_SUBJECTS, set(entities)),
    ):
        for row in snapshot.rows(table, video, names) if names else ():
            content = Content(row.text, row.options, row.answer_index)
            add(row.entity_id, row.kind, row.subject_id, row.subject_hash, content, row.event_index, row.note)
    for left in waiting.values():
        gone = Subject(left.kind, left.subject_id, left.subject_hash, left.seen, status="gone", decision=left)
        found[left.entity_id].append(gone)
    return found
