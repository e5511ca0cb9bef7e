"""The data engine's tables, in the order in which they are built."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from motionatlas_dagster.facts import Fact
from motionatlas_dagster.store.table import Table

Support = Literal["measurement", "verdict", "both", "none"]
"""What a sentence rests on, strongest first: a measurement, a referee's verdict, both rollouts, or one model's word."""


@dataclass(frozen=True)
class EntityRow:
    entity_id: str
    video: str
    track: str
    frame_count: int
    width: int
    height: int
    fps: float
    start_frame: int
    end_frame: int
    label: str
    expressions: tuple[str, ...]
    media: str
    """The video file or frame folder, relative to the source's folder."""
    media_type: Literal["video", "frame_dir"]
    media_hash: str
    track_hash: str
    given_fps: float | None
    """The rate that the dataset or the settings state, which replaces a video's own timing."""


@dataclass(frozen=True)
class TrackRow:
    entity_id: str
    regions: str
    """For Track.from_json."""
    times: tuple[float, ...]
    """Seconds at each frame from the entity's start_frame to its end_frame, both included."""


@dataclass(frozen=True)
class GivenKeypointsRow:
    entity_id: str
    names: tuple[str, ...]
    frames: tuple[int, ...]
    keypoints: tuple[float, ...]
    """Those of each frame in turn, as a KeypointRow has them."""


@dataclass(frozen=True, slots=True)
class KeypointRow:
    entity_id: str
    frame: int
    time: float
    keypoints: tuple[float, ...]
    """For each point: x and y in the video's pixels, and a score from 0 (unknown) to 1."""
    origin: str
    """source or model."""


@dataclass(frozen=True)
class BodyPartRow:
    entity_id: str
    part: str
    points: tuple[int, ...]
    """Which of the keypoints, counting from 0, from the body outwards."""


@dataclass(frozen=True)
class MotionRow:
    entity_id: str
    paper_score: float
    scene_score: float


@dataclass(frozen=True)
class TrajectoryRow:
    entity_id: str
    data: bytes


@dataclass(frozen=True)
class KeptRow:
    entity_id: str


@dataclass(frozen=True)
class OverviewRow:
    entity_id: str
    frames: tuple[int, ...]
    strip: str
    """The store key of the pictures, for load_strip."""


@dataclass(frozen=True)
class EventRow:
    entity_id: str
    event_index: int
    start_frame: int
    end_frame: int
    start_time: float
    end_time: float
    motion: str = ""
    """The captioner's few words for it, unchecked; empty where no model cut the track."""


@dataclass(frozen=True)
class ProposedEventRow:
    entity_id: str
    starts_at: float
    motion: str
    outcome: Literal["kept", "merged", "mistimed"]
    """Merged: too short, or past events.max_events. Mistimed: the reply has a time outside the track."""


@dataclass(frozen=True)
class OverviewCaptionRow:
    """The global caption, where it came in one reply with the events."""

    entity_id: str
    text: str


@dataclass(frozen=True)
class MeasurementRow:
    entity_id: str
    event_index: int | None
    attribute: str
    value: str
    confidence: float
    amount: float | None


@dataclass(frozen=True)
class MomentRow:
    entity_id: str
    kind: str
    start_time: float
    end_time: float
    part: str | None
    """None: the whole body."""
    confidence: float

    @property
    def fact(self) -> Fact:
        method = "keypoints" if self.part else "track"
        return Fact("moment", self.kind, self.confidence, None, self.start_time, self.end_time, method, self.part)


@dataclass(frozen=True)
class CropRow:
    entity_id: str
    event_index: int
    x1: int
    y1: int
    x2: int
    y2: int
    frames: tuple[int, ...]
    strip: str
    portrait: str
    """A strip of one close picture of the entity with no outline, the same for all its events."""
    close_ups: str = ""
    """A strip of a few unmarked pictures of the event, each centred on the entity. Empty with crops off."""
    cut_outs: str = ""
    """A strip of a few pictures to name the entity by, the same for all its events. Empty where it is a speck."""


@dataclass(frozen=True)
class RolloutRow:
    entity_id: str
    event_index: int
    rollout: int
    subject: str
    """What the entity is called, such as "the grey car"."""
    text: str


@dataclass(frozen=True)
class StatementRow:
    """Something that the rollouts say of an event and that nothing disputes."""

    entity_id: str
    event_index: int
    position: int
    """Statements and conflicts of one event share this count, in time order."""
    aspect: str
    text: str
    said_by: Literal["both", "first", "second"]


@dataclass(frozen=True)
class ConflictRow:
    entity_id: str
    event_index: int
    position: int
    kind: Literal["rollouts", "measurement"]
    aspect: str
    question: str
    claim_a: str
    """The first rollout's claim, or the claim that a measurement contradicts."""
    claim_b: str
    """The second rollout's claim, or what was measured."""
    distractor: str


@dataclass(frozen=True)
class ClaimRow:
    """What a statement or one side of a conflict says, in the measured vocabulary."""

    entity_id: str
    event_index: int
    text: str
    whose: Literal["subject", "camera", "other"]
    part: str
    attribute: str
    value: str
    other: str
    against: Literal["scene", "picture"]
    span: Literal["moment", "event"]
    read_by: Literal["editor", "rules"]
    refuted: bool
    actor: str = ""


@dataclass(frozen=True)
class DecoyRow:
    """A claim that both rollouts rule out."""

    entity_id: str
    event_index: int
    text: str


@dataclass(frozen=True)
class ConfirmationRow:
    """One claim of those that the referee was shown together, in the order shown."""

    entity_id: str
    event_index: int
    position: int | None
    """Of its statement; None for a decoy or the setting."""
    kind: Literal["statement", "setting", "decoy"]
    text: str
    referee: str
    seen: str
    answer: Literal["yes", "no", "cannot_tell", "unanswered"]
    outcome: Literal["confirmed", "denied", "unsure", "discarded"]
    """Discarded: the referee accepted a decoy in that call, so none of its answers counts."""
    kept: bool


@dataclass(frozen=True)
class VerdictRow:
    entity_id: str
    event_index: int
    position: int
    referee: str
    """A model's name, or "measurement"."""
    options: tuple[str, ...]
    """As the referee was shown them."""
    picked_option: int | None
    """Counts from 0; None where no model was asked."""
    picked: Literal["a", "b", "distractor", "unasked"]
    """Unasked: the event has more conflicts than bootstrap.max_conflicts."""
    winner: str | None
    """None where the verdict is discarded. Both claims are then left out."""
    losers: tuple[str, ...]


@dataclass(frozen=True)
class EventCaptionRow:
    entity_id: str
    event_index: int
    subject: str
    text: str


@dataclass(frozen=True)
class EventSentenceRow:
    entity_id: str
    event_index: int
    text: str
    support: Support
    position: int | None
    """Of its statement or conflict; None for a sentence written from measurements."""
    facts: tuple[str, ...] = ()
    """The measured facts that it was written from, each as attribute=value."""

    @classmethod
    def of_measured(cls, entity_id: str, event_index: int, text: str, facts: Iterable[tuple[str, str]]) -> Self:
        return cls(entity_id, event_index, text, "measurement", None, tuple(map("=".join, facts)))

    @property
    def measured(self) -> dict[str, str]:
        return dict(fact.split("=") for fact in self.facts)


@dataclass(frozen=True)
class GlobalCaptionRow:
    entity_id: str
    text: str


@dataclass(frozen=True)
class NarrativeRow:
    entity_id: str
    subject: str
    text: str


@dataclass(frozen=True)
class NarrativeSentenceRow:
    entity_id: str
    sentence_index: int
    event_index: int | None
    """None for a sentence on the setting, or on several events."""
    text: str
    support: Support
    positions: tuple[int, ...]
    """The statements and conflicts of that event which it was written from."""
    events: tuple[int, ...] = ()
    """All that it tells of."""


@dataclass(frozen=True)
class NarrativeClauseRow:
    """Joined by spaces, a sentence's clauses are its text."""

    entity_id: str
    sentence_index: int
    clause_index: int
    text: str
    support: Support
    events: tuple[int, ...] = ()
    """Those that it tells of."""
    start_time: float | None = None
    """When that begins, for a clause that was written by rule from measured facts."""


@dataclass(frozen=True)
class StruckRow:
    """A sentence of the synthesis that brought back a refuted claim, and was cut or removed."""

    entity_id: str
    text: str
    reason: str


@dataclass(frozen=True)
class CaptionRow:
    entity_id: str
    video: str
    caption: str
    review: str
    """What a person made of it: unreviewed, accepted, edited, or stale (decided on an older narrative)."""
    outdated: bool = False
    """It was built under earlier settings or inputs, and stands until its successor does."""


ENTITIES = Table("entities", EntityRow)
TRACKS = Table("tracks", TrackRow, "entities", heavy=("regions", "times"))
GIVEN_KEYPOINTS = Table("given_keypoints", GivenKeypointsRow, "entities", shown=False)
KEYPOINTS = Table("keypoints", KeypointRow)
BODY_PARTS = Table("body_parts", BodyPartRow, "keypoints")
MOTION = Table("motion", MotionRow)
TRAJECTORIES = Table("trajectories", TrajectoryRow, "motion", heavy=("data",))
FILTERED_CLIPS = Table("filtered_clips", KeptRow)
OVERVIEWS = Table("overviews", OverviewRow)
EVENTS = Table("events", EventRow)
PROPOSED_EVENTS = Table("proposed_events", ProposedEventRow, "events")
OVERVIEW_CAPTIONS = Table("overview_captions", OverviewCaptionRow, "events", shown=False)
MEASUREMENTS = Table("measurements", MeasurementRow)
MOMENTS = Table("moments", MomentRow)
CROPS = Table("crops", CropRow)
ROLLOUTS = Table("rollouts", RolloutRow)
STATEMENTS = Table("statements", StatementRow, "conflicts")
CONFLICTS = Table("conflicts", ConflictRow)
CLAIMS = Table("claims", ClaimRow, "conflicts")
DECOYS = Table("decoys", DecoyRow, "conflicts")
VERDICTS = Table("verdicts", VerdictRow)
CONFIRMATIONS = Table("confirmations", ConfirmationRow)
EVENT_CAPTIONS = Table("event_captions", EventCaptionRow)
EVENT_SENTENCES = Table("event_sentences", EventSentenceRow, "event_captions")
GLOBAL_CAPTIONS = Table("global_captions", GlobalCaptionRow)
NARRATIVES = Table("narratives", NarrativeRow)
NARRATIVE_SENTENCES = Table("narrative_sentences", NarrativeSentenceRow, "narratives")
NARRATIVE_CLAUSES = Table("narrative_clauses", NarrativeClauseRow, "narratives")
STRUCK_SENTENCES = Table("struck_sentences", StruckRow, "narratives")
CAPTION_DATASET = Table("caption_dataset", CaptionRow)
