"""A judge that needs no key: an entailment model tests each option against the few clauses that could bear on it.

Reading clauses, not whole captions, makes the cost independent of a caption's length, and lets a question's moment
choose between "first it goes left" and "then it goes right", which the model cannot.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from motionatlas_dagster.bench.checklist import Mcq
from motionatlas_dagster.bench.clauses import Clause, clauses_of, counted, stems_of, with_plain_subject
from motionatlas_dagster.bench.parties import clauses_about_two, named_in, with_stand_ins
from motionatlas_dagster.bench.statements import moment_of, statement_of
from motionatlas_dagster.bench.topics import PLACES, parts_of, topics_of
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.picture import Picture

if TYPE_CHECKING:
    from motionatlas_dagster.models.gateway import Model

VERSION = 6
"""Raise it with any change here, or in the files that this one imports from bench, that can change a pick."""
LIKELY = 0.5
SURE = 0.9
"""Asked of a clause that has no word on the question's topic. On such clauses the model often guesses."""
MOST_CLAUSES = 4
HALTS = "The object stops."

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
        options = {statement_of(mcq, each): index for index, each in enumerate(mcq.options) if each.role == "value"}
        # In a set order, so that questions which differ only by their shuffle share cached replies.
        if not (statements := sorted(options)):
            raise InputError(f"question {mcq.id} has only diagnostic options, which an entailment model cannot test")
        silent = next((i for i in (mcq.index_of("not_mentioned"), mcq.index_of("no_value")) if i is not None), None)
        if silent is None:
            return options[max(zip(self.model.entail(caption, statements), statements, strict=True))[1]]
        if mcq.names:
            return options.get(self._of_two(caption, statements, mcq.names), silent)
        matter = frozenset().union(*map(topics_of, statements)) - {"rest"}
        clauses, moment = clauses_of(caption, mcq.subject), moment_of(mcq)
        if "count" in matter:
            clauses = counted(clauses)
        has_phases = any(clause.phase for clause in clauses) or (mcq.event_count or 0) > 1
        differs, on_topic, setting = False, None, _setting(mcq, statements)
        for clause, related in _candidates(clauses, statements, mcq):
            chances = dict(zip(statements, self.model.entail(clause.text, statements), strict=True))
            # A rest during one stretch does not make a whole clip still.
            partial = moment is None and mcq.event_count is not None and has_phases
            partial &= clause.timed or bool(clause.topics & PLACES)
            usable = [text for text in statements if _could_state(clause, text) and not (partial and _is_rest(text))]
            best = max(usable, key=lambda text: chances[text][0], default=None)
            if best and chances[best][0] > (LIKELY if related else SURE):
                return options[best]
            resting = next(filter(_is_rest, statements), None)
            # "Then it halts" is how captions tell of a rest, though to the model a halt implies motion.
            if (
                resting
                and clause.timed
                and moment is not None
                and "stop" in clause.topics
                and self._holds(clause, HALTS)
            ):
                return options[resting]
            if clause.topics & matter:
                on_topic = on_topic or clause
                # What a clause says of another moment contradicts every option too.
                of_the_moment = not setting or bool(setting & clause.stems)
                differs |= of_the_moment and all(contradiction > LIKELY for _, _, contradiction in chances.values())
        if differs and (other := mcq.index_of("other_value")) is not None:
            return other
        if on_topic and mcq.topic and (vague := mcq.index_of("no_value")) is not None:
            return vague if self._holds(on_topic, with_plain_subject(mcq.topic, mcq.subject)) else silent
        return silent

    def _of_two(self, caption: str, statements: Sequence[str], names: Sequence[str]) -> str:
        """The statement that some clause entails most surely; empty where none is likely."""
        short, best = [with_stand_ins(text, names) for text in statements], (LIKELY, "")
        for clause in dict.fromkeys(clauses_about_two(caption, names)):
            # It readily finds Carl in a clause about Bob.
            asked = [(a, b) for a, b in zip(short, statements, strict=True) if named_in(a) <= named_in(clause)]
            chances = self.model.entail(clause, [a for a, _ in asked]) if asked else []
            best = max([best, *((chance[0], text) for chance, (_, text) in zip(chances, asked, strict=True))])
        return best[1]

    def _holds(self, clause: Clause, hypothesis: str) -> bool:
        return self.model.entail(clause.text, [hypothesis])[0][0] > LIKELY


def _is_rest(statement: str) -> bool:
    return topics_of(statement) == {"rest"}


def _could_state(clause: Clause, statement: str) -> bool:
    """The model readily finds a side or a number in a clause that names none, and a fall in a move to the left."""
    axes = {"side", "height", "distance"} if "side" in clause.topics else {"side"}
    needs = (topics_of(statement) & axes) | ({"count"} if re.search(r"\b(?:twice|times)\b", statement) else set())
    return needs <= clause.topics


def _setting(mcq: Mcq, statements: Sequence[str]) -> frozenset[str]:
    """A question worded by a model or a person names its moment and its objects, which a caption names too."""
    is_stock = mcq.attribute and mcq.key_origin != "model"
    return frozenset() if is_stock else stems_of(mcq.question).difference(*map(stems_of, statements))


def _candidates(clauses: Sequence[Clause], statements: Sequence[str], mcq: Mcq) -> list[tuple[Clause, bool]]:
    """The clauses to read, likeliest first, each with whether it is on the options' topic."""
    each, moment = [topics_of(statement) for statement in statements], moment_of(mcq)
    asked, shared = frozenset().union(*each), frozenset.intersection(*each)
    parts = frozenset.intersection(*map(parts_of, statements))
    stems = frozenset().union(*map(stems_of, statements))
    setting = _setting(mcq, statements)
    last_phase = max((clause.phase for clause in clauses), default=0)
    ranked = []
    for position, clause in enumerate(clauses):
        topics, of_camera = clause.topics, "camera" in clause.topics
        if (("camera" not in asked) if of_camera else ("camera" in shared)) or not parts <= parts_of(clause.text):
            continue
        # "It starts on the left" names a side, yet says nothing of which way it travels or where it ends.
        travels, other_place = _TRAVELS.search(clause.text), topics & PLACES and not topics & PLACES & asked
        if other_place and "side" in asked & topics and (asked & PLACES or not travels):
            continue
        if shared & PLACES and not topics & PLACES and (travels or clause.timed or "turn" in topics):
            continue
        words = len(clause.stems & stems) + len(clause.stems & setting)
        match = 2 * len(topics & shared) + len(topics & asked) + len(parts) + words * (1 if setting else 0.5)
        related, aside = match >= 1, words < 2 and bool(topics & (PLACES | {"count", "cover"}) - asked)
        if not related and (aside or setting or not _ACTS.search(clause.text)):
            continue
        is_placed = moment is not None and (clause.timed or not of_camera)
        distance = abs(clause.phase - moment * last_phase) if moment is not None and is_placed else 0.0
        if distance and distance == last_phase and (clause.timed or moment):
            continue
        in_time = -position if moment and moment > 0.5 and not last_phase else position
        # Where the words can tell which clause is meant, they outrank a count of phases.
        rank = (distance - match, 0, in_time) if setting or moment is None else (distance, not related, in_time)
        ranked.append(((aside, *rank), clause, related))
    return [(clause, related) for _, clause, related in sorted(ranked, key=lambda row: row[0])[:MOST_CLAUSES]]
