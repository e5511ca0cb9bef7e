"""A judge that needs no key: an entailment model tests each option against the few clauses that could bear on it.

Reading clauses, not whole captions, makes the cost independent of a caption's length, and lets a question's moment
choose between "first it goes left" and "then it goes right", which the model cannot.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from motionatlas_dagster.bench.checklist import Mcq, Option
from motionatlas_dagster.bench.clauses import Clause, clauses_of, stems_of, with_plain_subject
from motionatlas_dagster.bench.topics import PLACES, topics_of
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.hashing import digest
from motionatlas_dagster.media.picture import Picture

if TYPE_CHECKING:
    from motionatlas_dagster.models.gateway import Model

VERSION = 2
"""Raise it with any change here, in clauses.py or in topics.py that can change a pick."""
LIKELY = 0.5
SURE = 0.9
"""Asked of a clause that has no word on the question's topic. On such clauses the model often guesses."""
MOST_CLAUSES = 4
HALTS = "The object stops."

_IS_SENTENCE = re.compile(r"(?i:it|he|she|they|there|its|his|her|their|both) \S+|(?i:the|an?) \S+ .*\w+(?:s|ed)\b")
_ASKS = re.compile(r"\b(?:how|what|which|where|when)\b.*?\b(?:does|do|did|is|are|was|were) (.+?)\W*$", re.IGNORECASE)
_TRAVELS = re.compile(
    r"\b(?:mov|travel|head|go|walk|run|driv|roll|slid|glid|drift|fl[yi])(?:e|s|es|ing|ed)?\b|wards?\b"
)
_ACTS = re.compile(
    r"(?:^The object|that the object|^Its|^His|^Her) (?!(?:is|was|has|looks|seems|can be)\b(?! \w+ing\b))"
)


@dataclass(frozen=True)
class EntailmentJudge:
    model: "Model"

    @property
    def identity(self) -> str:
        return digest("entailment", VERSION, self.model.identity)

    def pick(self, caption: str, mcq: Mcq, pictures: tuple[Picture, ...] = ()) -> int:
        values = [(index, option) for index, option in enumerate(mcq.options) if option.role == "value"]
        options = {with_plain_subject(statement_of(mcq, option), mcq.subject): index for index, option in values}
        # In a set order, so that questions which differ only by their shuffle share cached replies.
        if not (statements := sorted(options)):
            raise InputError(f"question {mcq.id} has only diagnostic options, which an entailment model cannot test")
        silent = next((i for i in (mcq.index_of("not_mentioned"), mcq.index_of("no_value")) if i is not None), None)
        if silent is None:
            return options[max(zip(self.model.entail(caption, statements), statements, strict=True))[1]]
        matter = frozenset().union(*map(topics_of, statements)) - {"rest"}
        resting = [text for text in statements if topics_of(text) == {"rest"}]
        differs, on_topic = False, None
        for clause, related in candidates(clauses_of(caption, mcq.subject), statements, _moment(mcq)):
            chances = dict(zip(statements, self.model.entail(clause.text, statements), strict=True))
            # A rest during one stretch does not make a whole clip still.
            partial = clause.timed and mcq.event_id is None and (mcq.event_count or 0) > 1
            usable = [text for text in statements if not (partial and text in resting)] or statements
            best = max(usable, key=lambda text: chances[text][0])
            if chances[best][0] > (LIKELY if related else SURE):
                return options[best]
            if resting and clause.timed and _moment(mcq) is not None and "stop" in clause.topics:
                # "Then it halts" is how captions tell of a rest, though to the model a halt implies motion.
                ((halts, _, _),) = self.model.entail(clause.text, [HALTS])
                if halts > LIKELY:
                    return options[resting[0]]
            if clause.topics & matter:
                on_topic = on_topic or clause
                differs = differs or all(contradiction > LIKELY for _, _, contradiction in chances.values())
        if differs and (other := mcq.index_of("other_value")) is not None:
            return other
        if on_topic and mcq.topic and (vague := mcq.index_of("no_value")) is not None:
            ((mentioned, _, _),) = self.model.entail(on_topic.text, [with_plain_subject(mcq.topic, mcq.subject)])
            return vague if mentioned > LIKELY else silent
        return silent


def statement_of(mcq: Mcq, option: Option) -> str:
    """The option as a sentence. Where the file gives none, a fragment is joined to what the question asks about."""
    text = option.statement or option.text.strip()
    if not option.statement and not _IS_SENTENCE.match(text):
        asked = _ASKS.search(mcq.question)
        text = f"{asked[1] if asked else mcq.question.rstrip('?: ')}: {text[:1].lower()}{text[1:]}"
    return text.rstrip(".") + "."


def candidates(clauses: Sequence[Clause], statements: Sequence[str], moment: float | None) -> list[tuple[Clause, bool]]:
    """The clauses to read, likeliest first, each with whether it is on the options' topic.

    `moment` runs from 0 (the first event) to 1 (the last); None is the whole clip.
    """
    each = [topics_of(statement) for statement in statements]
    asked, shared = frozenset().union(*each), frozenset.intersection(*each)
    stems = frozenset().union(*map(stems_of, statements))
    last_phase = max((clause.phase for clause in clauses), default=0)
    ranked = []
    for position, clause in enumerate(clauses):
        topics = clause.topics
        of_camera = "camera" in topics
        if ("camera" not in asked) if of_camera else ("camera" in shared):
            continue
        # "It starts on the left" names a side, yet says nothing of which way it travels or where it ends.
        travels, other_place = _TRAVELS.search(clause.text), topics & PLACES and not topics & PLACES & asked
        if other_place and "side" in asked & topics and (asked & PLACES or not travels):
            continue
        if shared & PLACES and not topics & PLACES and (travels or clause.timed):
            continue
        match = 2 * len(topics & shared) + len(topics & asked) + len(clause.stems & stems) / 2
        related = match >= 1
        aside = bool(topics & (PLACES | {"count", "cover"}) - asked)
        if not related and (aside or not _ACTS.search(clause.text)):
            continue
        distance = (
            0.0 if moment is None or (of_camera and not clause.timed) else abs(clause.phase - moment * last_phase)
        )
        if distance and distance == last_phase and (clause.timed or moment):
            continue
        order = -match if moment is None else -position if moment > 0.5 and not last_phase else position
        ranked.append(((aside, distance, not related, order), clause, related))
    return [(clause, related) for _, clause, related in sorted(ranked, key=lambda row: row[0])[:MOST_CLAUSES]]


def _moment(mcq: Mcq) -> float | None:
    if mcq.event_id is None or mcq.event_count is None or mcq.event_count < 2:
        return None
    return min(1.0, mcq.event_id / (mcq.event_count - 1))
