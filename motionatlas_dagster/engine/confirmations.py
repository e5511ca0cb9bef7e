"""Show the referee each event's unconfirmed claims, blind and among decoys."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.core.hashing import seed_from
from motionatlas_dagster.engine.captioner import is_brief
from motionatlas_dagster.engine.checks import decoy_rate
from motionatlas_dagster.engine.replies import ReplySchema, explained
from motionatlas_dagster.engine.tables import (
    CONFIRMATIONS,
    CROPS,
    DECOYS,
    GLOBAL_CAPTIONS,
    OVERVIEWS,
    ROLLOUTS,
    STATEMENTS,
    ConfirmationRow,
    CropRow,
)
from motionatlas_dagster.language.sentences import split_sentences
from motionatlas_dagster.language.wording import stock_distractor
from motionatlas_dagster.media.picture import Picture, load_strip
from motionatlas_dagster.models.protocol import Question
from motionatlas_dagster.store.blobs import Store
from motionatlas_dagster.store.table import Item

LOCAL_TOKENS = 2048
Outcome = Literal["confirmed", "denied", "unsure", "discarded"]
_OUTCOMES: dict[str, Outcome] = {"yes": "confirmed", "no": "denied"}


class Finding(ReplySchema):
    number: int = Field(description="The claim's number.")
    seen: str = Field(description="What the pictures show of it, in a few words.")
    answer: Literal["cannot_tell", "no", "yes"]


class Findings(ReplySchema):
    findings: list[Finding] = Field(min_length=1, description="One for every claim.")


@dataclass(frozen=True)
class Shown:
    text: str
    kind: Literal["statement", "setting", "decoy"]
    position: int | None = None


@stage(
    reads=[STATEMENTS, DECOYS, ROLLOUTS, CROPS, OVERVIEWS, GLOBAL_CAPTIONS],
    writes=[CONFIRMATIONS],
    settings=["caption", "bootstrap.enabled", "bootstrap.confirm", "bootstrap.cannot_tell"],
    models=["referee", "captioner"],
    warnings=[decoy_rate],
    version=1,
)
def confirmations(context: StageContext) -> Work:
    """Each claim that only one rollout makes, confirmed or denied by the referee. Accepting a decoy voids a reply."""
    caption, bootstrap = context.settings.caption, context.settings.bootstrap
    if not (caption.enabled and bootstrap.enabled and bootstrap.confirm):
        return Work(lambda _: ())
    model = context.seeing_model("referee")
    # A small model says yes to anything, and its own captions are checked as they are written.
    if is_brief(model, caption) or is_brief(context.model("captioner"), caption):
        return Work(lambda _: (), {"model": None})
    standing = ("confirmed", "unsure", "discarded") if bootstrap.cannot_tell == "keep" else ("confirmed",)

    def confirm(item: Item, crop: CropRow) -> list[ConfirmationRow]:
        if not (shown := shown_in(item, crop.event_index)):
            return []
        prompt = context.prompts.render("confirmation", claims=[each.text for each in shown])
        question = Question(prompt, _pictures(context.tables.store, item, crop), max_new_tokens=LOCAL_TOKENS)
        findings = model.ask(explained(question, Findings), Findings).findings
        return [
            ConfirmationRow(
                *(item.id, crop.event_index, each.position, each.kind, each.text, model.name),
                seen=finding.seen if finding else "",
                answer=finding.answer if finding else "unanswered",
                outcome=outcome,
                kept=each.kind != "decoy" and outcome in standing,
            )
            for each, finding, outcome in _judged(shown, findings)
        ]

    def work(item: Item) -> Iterator[ConfirmationRow]:
        for rows in model.map(lambda crop: confirm(item, crop), item.rows(CROPS)):
            yield from rows

    return Work(work, {"model": model.identity, "prompt": context.prompts.fingerprint("confirmation")})


def shown_in(item: Item, event_index: int) -> list[Shown]:
    """In an order that depends on the texts alone, so it tells nothing. Empty where there is nothing to confirm."""
    own = (row for row in item.rows(STATEMENTS) if row.event_index == event_index)
    shown = [Shown(row.text, "statement", row.position) for row in own if row.said_by != "both"]
    if event_index == 0:
        # Its first sentence says what the subject is and where, and so opens the narrative.
        shown += [
            Shown(text, "setting") for row in item.rows(GLOBAL_CAPTIONS) for text in split_sentences(row.text)[:1]
        ]
    if not shown:
        return []
    rollouts = [row for row in item.rows(ROLLOUTS) if row.event_index == event_index]
    decoys = [row.text for row in item.rows(DECOYS) if row.event_index == event_index]
    decoys = decoys or [stock_distractor(rollouts[0].subject, *(row.text for row in rollouts))]
    shown = sorted([*shown, *(Shown(text, "decoy") for text in decoys)], key=lambda each: each.text)
    random.Random(seed_from([each.text for each in shown])).shuffle(shown)
    return shown


def _judged(shown: Sequence[Shown], findings: Sequence[Finding]) -> Iterator[tuple[Shown, Finding | None, Outcome]]:
    """A claim with no answer, or with two that differ, is not settled."""
    answers = [[each for each in findings if each.number == number] for number in range(1, len(shown) + 1)]
    decoys = (own for each, own in zip(shown, answers, strict=True) if each.kind == "decoy")
    # A reply that passes over a decoy has not shown that it can deny one.
    fooled = any(not own or any(each.answer == "yes" for each in own) for own in decoys)
    for each, own in zip(shown, answers, strict=True):
        finding = own[0] if len({each.answer for each in own}) == 1 else None
        yield each, finding, "discarded" if fooled else _OUTCOMES.get(finding.answer if finding else "", "unsure")


def _pictures(store: Store, item: Item, crop: CropRow) -> tuple[Picture, ...]:
    """The crop hides the landmarks, so the whole picture nearest the event's middle goes before it."""
    overview, middle = item.one(OVERVIEWS), crop.frames[len(crop.frames) // 2]
    nearest = min(overview.frames, key=lambda frame: abs(frame - middle))
    whole = load_strip(store, overview.strip)[overview.frames.index(nearest)]
    return replace(whole, label=f"The whole scene. {whole.label}"), *load_strip(store, crop.strip)
