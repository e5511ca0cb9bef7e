"""The editor as a chat model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.engine.editor import Brief, Decoy, Dispute, Statement, Told
from motionatlas_dagster.engine.editor_replies import (
    CitedNarrative,
    Clause,
    Comparison,
    NamedComparison,
    Narrative,
    TypedComparison,
    claims_of,
)
from motionatlas_dagster.engine.replies import explained
from motionatlas_dagster.engine.tables import EventSentenceRow
from motionatlas_dagster.errors import CallFailed
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.facts.claim import CLAIMABLE
from motionatlas_dagster.language.prose import tell
from motionatlas_dagster.models.gateway import Model
from motionatlas_dagster.models.protocol import Question
from motionatlas_dagster.models.structured import Shape

LOCAL_TOKENS = 2048
DECOYS = 2


@dataclass(frozen=True)
class ChatEditor:
    model: Model
    prompts: Prompts
    paper_prompts: bool = False
    names: Sequence[str] = ()
    """Of the entities that the captions may tell of, where the video has several."""

    def fingerprint(self, prompt: str) -> dict[str, object]:
        if prompt == "synthesis":
            return {"prompt": self.prompts.fingerprint(prompt, "mend")}
        added = [] if self.paper_prompts else [self._additions(""), self.prompts.fingerprint("relation_claims")]
        return {"prompt": [self.prompts.fingerprint(prompt), *added]}

    def compare(self, subject: str, first: str, second: str) -> list[Statement | Dispute | Decoy]:
        prompt = self.prompts.render("conflicts", subject=subject, first=first, second=second)
        if self.paper_prompts:
            found = TypedComparison.model_validate(self._ask(prompt, Comparison, _says_something).model_dump())
        else:
            shape = NamedComparison if self.names else TypedComparison
            found = self._ask(f"{prompt}\n\n{self._additions(subject)}", shape, _says_something)
        placed: list[tuple[int, Statement | Dispute]] = [
            (place, Statement(each.aspect, each.text, each.said_by, claims_of(each.claims)))
            for place, each in enumerate(found.statements, 1)
        ]
        for each in found.conflicts:
            texts = each.question, each.first, each.second, each.distractor
            dispute = Dispute(each.aspect, *texts, claims_of(each.first_claims), claims_of(each.second_claims))
            placed.append((each.after_statement, dispute))
        decoys = [Decoy(" ".join(text.split())) for text in found.decoys[:DECOYS] if text.strip()]
        # The sort is stable, so a conflict follows the statement whose number it has.
        return [*(point for _, point in sorted(placed, key=lambda pair: pair[0])), *decoys]

    def synthesise(self, brief: Brief) -> list[Told]:
        return self._narrate(brief, "")

    def mend(
        self, brief: Brief, draft: Sequence[Told], faults: Mapping[Told, str], missing: Iterable[EventSentenceRow]
    ) -> list[Told]:
        """The narrative again, without the `faults` of its sentences and with the `missing` facts."""
        request = self.prompts.render(
            "mend",
            draft=" ".join(sentence.text for sentence in draft),
            faults=[(sentence.text, reason) for sentence, reason in faults.items()],
            missing=[brief.facts.index(fact) + 1 for fact in missing],
        )
        return self._narrate(brief, f"\n\n{request}")

    def _additions(self, subject: str) -> str:
        """Templates of their own, so that they also follow a user's `conflicts` prompt."""
        typing = self.prompts.render("typed_claims", subject=subject, attributes=list(CLAIMABLE.values()))
        if self.names:
            phrases = ATTRIBUTES["relation"].phrases
            typing += "\n\n" + self.prompts.render("relation_claims", names=self.names, relations=phrases)
        return f"{typing}\n\n{self.prompts.render('decoys', count=DECOYS)}"

    def _narrate(self, brief: Brief, request: str) -> list[Told]:
        facts = dict(enumerate(brief.facts, 1))
        events = [
            {"event": event, "facts": {n: fact for n, fact in facts.items() if fact.event_index == event.event_index}}
            for event in brief.events
        ]
        given = {"subject": brief.subject, "events": events, "overview": brief.overview, "evidence": brief.evidence}
        added = {"by_clause": not self.paper_prompts, "fact_count": len(facts), "names": self.names}
        prompt = self.prompts.render("synthesis", **given, **added) + request
        sources = dict(enumerate([*((fact,) for fact in brief.facts), *_of_the_whole_clip(brief)], 1))

        def cited(words: Clause) -> Told:
            return Told(words.text, tuple(fact for n in words.facts for fact in sources.get(n, ())))

        if self.paper_prompts:
            whole = self._ask(prompt, Narrative).sentences
            return [replace(cited(each), starts_paragraph=each.starts_paragraph) for each in whole]
        written = self._ask(prompt, CitedNarrative).sentences
        return [_sentence(map(cited, each.clauses), each.starts_paragraph) for each in written]

    def _ask(self, prompt: str, shape: type[Shape], check: Callable[[Shape], object] | None = None) -> Shape:
        question = Question(prompt, max_new_tokens=LOCAL_TOKENS)
        return self.model.ask(question if self.paper_prompts else explained(question, shape), shape, check)


def _of_the_whole_clip(brief: Brief) -> Iterator[tuple[EventSentenceRow, ...]]:
    """Each sentence of the evidence, as a fact of every event."""
    for words in tell(brief.whole, brief.subject):
        yield tuple(
            EventSentenceRow.of_measured(event.entity_id, event.event_index, words.text, words.facts)
            for event in brief.events
        )


def _sentence(given: Iterable[Told], starts_paragraph: bool) -> Told:
    clauses: list[Told] = []
    for clause in given:
        rest = clause.text.lstrip(",;:.!? ") if clauses else clause.text
        if rest != clause.text:  # A mark between two clauses belongs to the first.
            clauses[-1] = replace(clauses[-1], text=clauses[-1].text + clause.text.removesuffix(rest).strip())
        clauses += [replace(clause, text=rest)] if rest else []
    facts = tuple(dict.fromkeys(fact for clause in clauses for fact in clause.facts))
    return Told(" ".join(clause.text for clause in clauses), facts, starts_paragraph, clauses=tuple(clauses))


def _says_something(found: Comparison | TypedComparison) -> None:
    if not found.statements and not found.conflicts:
        raise CallFailed("the editor found nothing at all in two captions")
