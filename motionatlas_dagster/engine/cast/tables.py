"""The tables of relations, names and groups."""

from dataclasses import dataclass
from typing import Self

from motionatlas_dagster.engine.tables import CROPS, EVENTS, NARRATIVE_SENTENCES, OVERVIEWS
from motionatlas_dagster.facts import Fact
from motionatlas_dagster.facts.relation import Reason, Relation
from motionatlas_dagster.store.table import Row, Table, values_of


@dataclass(frozen=True)
class RelationRow:
    """Read: the entity follows the other."""

    entity_id: str
    other_id: str
    relation: str
    start_time: float
    end_time: float
    confidence: float

    @property
    def fact(self) -> Fact:
        return Relation(
            self.entity_id, self.other_id, self.relation, self.start_time, self.end_time, self.confidence
        ).fact


@dataclass(frozen=True)
class EncounterRow:
    """A relation that was found or ruled out, kept with each of its two parties."""

    entity_id: str
    told: bool
    """It is worth telling of this party."""
    actor_id: str
    other_id: str
    relation: str
    start_time: float
    end_time: float
    confidence: float
    ruled_out: Reason

    @classmethod
    def of(cls, entity_id: str, told: bool, relation: Relation) -> Self:
        return cls(entity_id, told, *values_of(relation))  # type: ignore[arg-type]

    @property
    def as_relation(self) -> Relation:
        return Relation(*values_of(self)[2:])  # type: ignore[arg-type]


@dataclass(frozen=True)
class PartyBoxRow:
    """Where the other party of a told relation is in a frame, in the video's pixels."""

    entity_id: str
    frame: int
    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2


@dataclass(frozen=True)
class PortraitRow:
    """What an entity can be told from the others by."""

    entity_id: str
    portrait: str
    """A strip of one close picture, outlined."""
    strip: str
    """Of the entity alone, for small models; empty for a speck."""
    colours: tuple[str, ...]
    """First the one by which it could be called, or "" where none stands out; then the others of a good part of it."""
    top_colours: tuple[str, ...]
    """The same for the part where an upright person's chest is. The colours of skin are left unnamed."""
    start_time: float
    start_x: float
    """Of its middle, as a share of the picture's width."""
    starts_at_edge: bool = True


@dataclass(frozen=True)
class NameRow:
    entity_id: str
    name: str


@dataclass(frozen=True)
class KnownNameRow:
    """A name that the entity's captions may use: its own, or another entity's."""

    entity_id: str
    named_id: str
    name: str


@dataclass(frozen=True)
class MentionRow:
    """The characters of a narrative from `start` up to `end` name an entity."""

    entity_id: str
    mentioned_id: str
    start: int
    end: int


@dataclass(frozen=True)
class GroupRow:
    group_id: str
    video: str
    entity_ids: tuple[str, ...]
    """In the order of their tags: A, B, C, D."""
    names: tuple[str, ...]
    footage_hash: str


@dataclass(frozen=True)
class MemberFactRow:
    """What was measured of one member in one of its group's events, or the kind of a moment in it."""

    entity_id: str
    member_id: str
    event_index: int
    attribute: str
    value: str
    confidence: float


@dataclass(frozen=True)
class GroupNarrativeRow:
    group_id: str
    video: str
    entity_ids: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class GroupSubjectRow:
    """What a group's narrative was written about."""

    group_id: str
    names: tuple[str, ...]
    start_frame: int
    end_frame: int
    start_time: float
    end_time: float
    footage_hash: str


def of_groups(table: Table[Row], stage: str, shown: bool = True) -> Table[Row]:
    """The same rows for groups. Their `entity_id` is the group's."""
    return Table(f"group_{table.name}", table.row, stage, shown=shown and table.shown)


RELATIONS = Table("relations", RelationRow)
ENCOUNTERS = Table("encounters", EncounterRow, "relations", shown=False)
PARTY_BOXES = Table("party_boxes", PartyBoxRow, "relations", shown=False)
PORTRAITS = Table("portraits", PortraitRow)
NAMES = Table("names", NameRow)
KNOWN_NAMES = Table("known_names", KnownNameRow, "names", shown=False)
MENTIONS = Table("mentions", MentionRow, "narratives")
GROUPS = Table("groups", GroupRow)
MEMBER_FACTS = Table("member_facts", MemberFactRow, "groups", shown=False)
GROUP_EVENTS, GROUP_CROPS = of_groups(EVENTS, "groups"), of_groups(CROPS, "groups")
GROUP_OVERVIEWS, GROUP_ENCOUNTERS = of_groups(OVERVIEWS, "groups", shown=False), of_groups(ENCOUNTERS, "groups")
GROUP_NARRATIVES = Table("group_narratives", GroupNarrativeRow)
GROUP_SUBJECTS = Table("group_subjects", GroupSubjectRow, "group_narratives", shown=False)
GROUP_SENTENCES = of_groups(NARRATIVE_SENTENCES, "group_narratives")
GROUP_MENTIONS = of_groups(MENTIONS, "group_narratives")
