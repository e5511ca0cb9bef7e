"""The editor for the profile with no key: an entailment model finds conflicts, and the narrative is assembled."""

import random
import re
from dataclasses import dataclass

from motionatlas_dagster.engine.claims import motion_claims, strike
from motionatlas_dagster.engine.editor import Brief, Dispute, Draft, Statement
from motionatlas_dagster.engine.sentences import split_sentences
from motionatlas_dagster.engine.subject import again, opening
from motionatlas_dagster.engine.wording import aspect_of, content_words, repeats
from motionatlas_dagster.hashing import seed_from
from motionatlas_dagster.models.gateway import Model

LIKELY = 0.5

# An entailment model cannot write, so the distractor is an everyday action that neither claim names.
OTHER_ACTIONS = (
    "is lying still on the ground",
    "is spinning on the spot",
    "is floating in the water",
    "is climbing up some steps",
    "is being lifted into the air",
    "is falling over sideways",
    "is leaning against a wall",
)


@dataclass(frozen=True)
class EntailmentEditor:
    model: Model

    def fingerprint(self, prompt: str) -> dict[str, object]:
        return {"model": self.model.identity} if prompt == "conflicts" else {}

    def compare(self, subject: str, first: str, second: str) -> list[Statement | Dispute]:
        ours, theirs = self._judged(first, by=second), self._judged(second, by=first)
        denied = [sentence for sentence, (_, against) in theirs.items() if against > LIKELY]
        points: list[Statement | Dispute] = []
        for sentence, (entailed, against) in ours.items():
            if against > LIKELY and denied:
                rival = denied.pop(0)
                del theirs[rival]
                question, distractor = f"What is {subject} doing?", _distractor(subject, sentence, rival)
                points.append(Dispute(aspect_of(sentence, subject), question, sentence, rival, distractor))
            else:
                points.append(
                    Statement(aspect_of(sentence, subject), sentence, "both" if entailed > LIKELY else "first")
                )
        agreed = any(entailed > LIKELY for entailed, _ in ours.values())
        for sentence, (entailed, _) in theirs.items():
            if not (agreed and entailed > LIKELY):
                points.append(
                    Statement(aspect_of(sentence, subject), sentence, "both" if entailed > LIKELY else "second")
                )
        return points

    def synthesise(self, brief: Brief) -> list[Draft]:
        drafts = [Draft(sentence, ()) for sentence in split_sentences(brief.overview)]
        seen: list[str] = []
        measured_before: list[str] = []
        for event in brief.events:
            facts = [fact for fact in brief.facts if fact.event_index == event.event_index]
            measuring = [fact.text for fact in facts if fact.position is None]
            said = []
            for fact in facts:
                text = fact.text
                if fact.position is None:
                    # A camera that goes on as it did is not news.
                    text = "" if text in measured_before and aspect_of(text, brief.subject) == "camera" else text
                elif brief.evidence and (claims := motion_claims(text, brief.subject)):
                    # These models are blind to direction, so the measurements alone speak of it.
                    text = strike(text, claims, brief.subject)
                if text and fact.position is not None:
                    text = "" if any(repeats(text, earlier) for earlier in seen) else text
                    seen += [text] if text else []
                if text:
                    said.append(Draft(text, (fact,)))
            measured_before = measuring
            drafts += _joined(said, brief.subject, first=not any(draft.facts for draft in drafts))
        return drafts

    def _judged(self, caption: str, by: str) -> dict[str, tuple[float, float]]:
        """For each sentence, how likely it is that the other caption entails it, and that it contradicts it."""
        sentences = split_sentences(caption)
        found = self.model.entail(by, sentences)
        return {sentence: (yes, no) for sentence, (yes, _, no) in zip(sentences, found, strict=True)}


def _joined(drafts: list[Draft], subject: str, first: bool) -> list[Draft]:
    """One event's sentences: the subject is named in full once, and a later event opens with "Then"."""
    joined = []
    for place, draft in enumerate(drafts):
        text = draft.text
        if not (first and place == 0):
            text = re.sub(rf"^{re.escape(opening(subject))}\b", lambda _: opening(again(subject)), text)
        if place == 0 and not first:
            text = f"Then {text[0].lower()}{text[1:]}"
        joined.append(Draft(text, draft.facts))
    return joined


def _distractor(subject: str, *claims: str) -> str:
    used = content_words(" ".join(claims))
    unused = [action for action in OTHER_ACTIONS if not content_words(action) & used] or list(OTHER_ACTIONS)
    return f"{opening(subject)} {random.Random(seed_from(*claims)).choice(unused)}."
