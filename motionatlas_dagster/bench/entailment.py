"""A judge that needs no key: an entailment model tests each option against the clauses that could bear on it."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from motionatlas_dagster.bench.checklist import Mcq, Option
from motionatlas_dagster.bench.passages import passages_for, topics_of, with_plain_subject
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.hashing import digest
from motionatlas_dagster.media.picture import Picture

if TYPE_CHECKING:
    from motionatlas_dagster.models.gateway import Model

LIKELY = 0.5
_IS_SENTENCE = re.compile(r"(?:(?i:it|he|she|they|there|its|his|her|their|both) \S+|(?i:the|an?) \S+ .*\w+(?:s|ed)\b)")
_ASKS = re.compile(r"\b(?:how|what|which|where|when)\b.*?\b(?:does|do|did|is|are|was|were) (.+?)\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class EntailmentJudge:
    model: "Model"

    @property
    def identity(self) -> str:
        return digest("entailment", 1, self.model.identity)

    def pick(self, caption: str, mcq: Mcq, pictures: tuple[Picture, ...] = ()) -> int:
        values = [index for index, option in enumerate(mcq.options) if option.role == "value"]
        # In a set order, so that questions which differ only by their shuffle share cached replies.
        options = {with_plain_subject(statement_of(mcq, mcq.options[i]), mcq.subject): i for i in values}
        statements = sorted(options)
        silent = next((i for i in (mcq.index_of("not_mentioned"), mcq.index_of("no_value")) if i is not None), None)
        if not statements:
            raise InputError(f"question {mcq.id} has only diagnostic options, which an entailment model cannot test")
        if silent is None:
            return options[max(zip(self.model.entail(caption, statements), statements, strict=True))[1]]
        asked = frozenset().union(*map(topics_of, statements)) - {"rest"}
        differs, on_topic = False, None
        for passage in passages_for(caption, mcq, statements):
            chances = dict(zip(statements, self.model.entail(passage.text, statements), strict=True))
            # A rest during one stretch does not make a whole clip still.
            partial = passage.timed and (mcq.event_id is None or mcq.event_count == 1)
            usable = [text for text in statements if not (partial and topics_of(text) == {"rest"})] or statements
            if chances[best := max(usable, key=lambda text: chances[text][0])][0] > LIKELY:
                return options[best]
            if passage.topics & asked:
                on_topic = on_topic or passage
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
