"""What is asked of the model that reads: to compare two rollouts, and to write the narrative."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from motionatlas_dagster.engine.tables import EventRow, EventSentenceRow
from motionatlas_dagster.facts.claim import Claim
from motionatlas_dagster.language.prose import Span, Words


@dataclass(frozen=True)
class Statement:
    aspect: str
    text: str
    said_by: Literal["both", "first", "second"]
    claims: tuple[Claim, ...] = ()
    """As the editor typed them."""


@dataclass(frozen=True)
class Dispute:
    aspect: str
    question: str
    first: str
    second: str
    distractor: str
    first_claims: tuple[Claim, ...] = ()
    second_claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Decoy:
    text: str


@dataclass(frozen=True)
class Brief:
    """All that a narrative may be written from. It holds no refuted claim."""

    subject: str
    events: Sequence[EventRow]
    facts: Sequence[EventSentenceRow]
    overview: str
    """The global caption; empty where there is none."""
    evidence: Sequence[str]
    """What was measured over the whole clip, as sentences."""
    whole: Span = field(default_factory=lambda: Span({}))
    spans: Sequence[Span] = ()
    """What was measured of each event."""
    relations: Sequence[Words] = ()
    """What it does to other entities, and they to it, as predicates."""
    has_company: bool = False
    """Other entities have names too, so its own is never shortened."""
    is_group: bool = False


@dataclass(frozen=True)
class Told:
    """One sentence of a narrative."""

    text: str
    facts: tuple[EventSentenceRow, ...]
    starts_paragraph: bool = False
    assembled: bool = False
    """It was put together from its facts by rule, and no model reworded them."""
    clauses: tuple["Told", ...] = ()
    """Its parts, each with its own facts, where the editor or the assembly gave them."""
    start_time: float | None = None
    """When what it tells begins, where that was measured."""


class Editor(Protocol):
    def fingerprint(self, prompt: str) -> dict[str, object]:
        """For the stage that uses `prompt`: conflicts or synthesis."""

    def compare(self, subject: str, first: str, second: str) -> Sequence[Statement | Dispute | Decoy]:
        """All that two captions of one event say, in time order."""

    def synthesise(self, brief: Brief) -> list[Told]: ...
