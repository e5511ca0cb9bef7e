"""Merge the event captions into one narrative, and check that the merging brought no refuted claim back."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.engine.assembly import assemble, is_about_the_entity
from motionatlas_dagster.engine.cast.tables import MENTIONS, MentionRow
from motionatlas_dagster.engine.cast.view import CAST_TABLES, Cast
from motionatlas_dagster.engine.chat_editor import ChatEditor
from motionatlas_dagster.engine.conflicts import among, editor_of
from motionatlas_dagster.engine.editor import Brief, Editor, Told
from motionatlas_dagster.engine.geometry import span_of
from motionatlas_dagster.engine.last_check import OF_THE_OUTLINE, LastCheck, without_outline
from motionatlas_dagster.engine.support import support_rows
from motionatlas_dagster.engine.tables import (
    CLAIMS,
    CONFIRMATIONS,
    EVENT_CAPTIONS,
    EVENT_SENTENCES,
    EVENTS,
    GLOBAL_CAPTIONS,
    MEASUREMENTS,
    MOMENTS,
    NARRATIVE_CLAUSES,
    NARRATIVE_SENTENCES,
    NARRATIVES,
    STRUCK_SENTENCES,
    VERDICTS,
    EventSentenceRow,
    NarrativeRow,
    StruckRow,
)
from motionatlas_dagster.facts.claim import overruling_thresholds
from motionatlas_dagster.language.names import mentions
from motionatlas_dagster.language.prose import describe
from motionatlas_dagster.language.wording import spelling
from motionatlas_dagster.runner.work import Rejection
from motionatlas_dagster.store.table import Item


@stage(
    reads=[
        *(EVENT_CAPTIONS, EVENT_SENTENCES, EVENTS, GLOBAL_CAPTIONS),
        *(MEASUREMENTS, MOMENTS, CLAIMS, VERDICTS, CONFIRMATIONS),
        *CAST_TABLES,
    ],
    writes=[NARRATIVES, NARRATIVE_SENTENCES, NARRATIVE_CLAUSES, STRUCK_SENTENCES, MENTIONS],
    settings=["caption.enabled", "caption.paper_prompts"],
    models=["editor"],
    version=10,
)
def narratives(context: StageContext) -> Work:
    """One narrative for each entity, in time order, with what each sentence rests on."""
    editor = editor_of(context) if context.settings.caption.enabled else None

    def write(item: Item) -> Iterator[object]:
        cast = Cast.of(item)
        brief = _brief(item, cast)
        told, struck = _checked(editor and among(editor, cast), brief, LastCheck(item, brief.subject))
        yield from (StruckRow(item.id, text, reason) for text, reason in struck.items())
        for index, sentence in enumerate(told):
            yield from support_rows(item.id, index, sentence, brief.subject)
        text = "".join(("\n\n" if sentence.starts_paragraph else " ") + sentence.text for sentence in told)
        yield NarrativeRow(item.id, brief.subject, text.strip())
        named = mentions(text.strip(), cast.names or {item.id: brief.subject})
        yield from (MentionRow(item.id, each.entity_id, each.start, each.end) for each in named)
        if not any(map(is_about_the_entity, told)):
            yield Rejection(item.id, "nothing to say: no claim about it survived the checks")

    return Work(write, editor.fingerprint("synthesis") | {"thresholds": overruling_thresholds()} if editor else {})


def _brief(item: Item, cast: Cast) -> Brief:
    subject, facts, events = item.rows(EVENT_CAPTIONS)[0].subject, item.rows(EVENT_SENTENCES), item.rows(EVENTS)
    overview = " ".join(row.text for row in item.rows(GLOBAL_CAPTIONS))
    for setting in (row for row in item.rows(CONFIRMATIONS) if row.kind == "setting"):
        if setting.outcome == "confirmed":
            facts = [EventSentenceRow(item.id, 0, setting.text, "verdict", None), *facts]
        elif not setting.kept:
            overview = overview.removeprefix(setting.text).strip()
    whole, spans = span_of(item, None), [span_of(item, event.event_index) for event in events]
    company = cast.predicates(), bool(cast.names), cast.is_group
    return Brief(subject, events, facts, overview, describe(whole, subject), whole, spans, *company)


def _checked(editor: Editor | None, brief: Brief, check: LastCheck) -> tuple[list[Told], dict[str, str]]:
    """The sentences that stand, and why each that was drafted and does not was struck."""
    struck: dict[str, str] = {}

    def screened(drafts: Sequence[Told]) -> tuple[list[Told], dict[Told, str]]:
        cut = list(map(without_outline, drafts))
        faults = check.faults(cut)
        struck.update((draft.text, OF_THE_OUTLINE) for draft in drafts if draft not in cut)
        struck.update((draft.text, reason) for draft, reason in faults.items())
        return _without(cut, faults), faults

    drafts = (editor.synthesise if editor else assemble)(brief) if brief.facts or brief.overview else []
    told, faults = screened(drafts)
    if not isinstance(editor, ChatEditor):
        return told, struck
    if (missing := check.missing(told)) or faults:
        told, _ = screened(editor.mend(brief, drafts, faults, missing))
    # What follows is for an editor that has failed twice.
    told = told or screened([Told(fact.text, (fact,)) for fact in brief.facts])[0]
    for fact in check.missing(told):
        later = (at for at, each in enumerate(told) if at and any(f.event_index > fact.event_index for f in each.facts))
        at = next(later, len(told))
        told[at:at] = screened([Told(fact.text, (fact,))])[0]
    return told, struck


def _without(drafts: Sequence[Told], faulty: Collection[Told]) -> list[Told]:
    """Each other sentence once. A paragraph that loses its first sentence starts at its next."""
    told: dict[object, Told] = {}
    new_paragraph = False
    for draft in drafts:
        new_paragraph |= draft.starts_paragraph
        # The same words may be true of two events.
        key = spelling(draft.text), frozenset(fact.event_index for fact in draft.facts)
        if draft not in faulty and key not in told:
            told[key], new_paragraph = replace(draft, starts_paragraph=new_paragraph), False
    return list(told.values())
