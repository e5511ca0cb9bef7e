"""The stage that gives each entity of a video one name, for all of that video's captions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from pydantic import Field

from motionatlas_dagster.context import StageContext, Work, stage
from motionatlas_dagster.engine.brief_captioner import BriefCaptioner
from motionatlas_dagster.engine.captioner import FullCaptioner, captioner_of
from motionatlas_dagster.engine.captions import rollouts
from motionatlas_dagster.engine.cast.tables import (
    ENCOUNTERS,
    KNOWN_NAMES,
    NAMES,
    PORTRAITS,
    KnownNameRow,
    NameRow,
    PortraitRow,
)
from motionatlas_dagster.engine.replies import ReplySchema, Text, explained
from motionatlas_dagster.engine.tables import ENTITIES, FILTERED_CLIPS
from motionatlas_dagster.errors import CallFailed
from motionatlas_dagster.language.names import Looks, told_apart
from motionatlas_dagster.language.subject import UNNAMED, named
from motionatlas_dagster.media.picture import load_strip
from motionatlas_dagster.models.protocol import Question
from motionatlas_dagster.motion.relations import FEW
from motionatlas_dagster.store.table import Item

AT_A_TIME = 12
"""Portraits in one call."""
MOST_WORDS = 10
LOCAL_TOKENS = 512
Namer = Callable[[Sequence[Item]], list[str]]


class Name(ReplySchema):
    number: int
    name: Text = Field(description='Such as "the man in the red jacket".')


class Names(ReplySchema):
    names: list[Name] = Field(min_length=1, description="One for every number.")


@stage(
    reads=[PORTRAITS, ENTITIES, ENCOUNTERS],
    optional=[FILTERED_CLIPS],
    writes=[NAMES, KNOWN_NAMES],
    settings=["caption"],
    models=rollouts.models,
    scope="video",
    version=3,
)
def names(context: StageContext) -> Work:
    """One short name for each entity of a video that has several, which tells it from the others."""
    captioner = captioner_of(context) if context.settings.caption.enabled else None
    if isinstance(captioner, FullCaptioner):
        return Work(partial(_rows, partial(_asked, captioner)), {"prompt": context.prompts.fingerprint("names")})
    if isinstance(captioner, BriefCaptioner):
        return Work(partial(_rows, partial(_recognised, captioner)), captioner.fingerprint("rollout"))
    return Work(partial(_rows, _labelled))


def _rows(namer: Namer, items: list[Item]) -> Iterator[NameRow | KnownNameRow]:
    if not all(item.rows(PORTRAITS) for item in items):
        return
    # No model is paid for a video of which nothing will be captioned.
    plain = (namer if any(item.rows(FILTERED_CLIPS) for item in items) else _labelled)(items)
    seen = ((item.one(PORTRAITS), name) for item, name in zip(items, plain, strict=True))
    given = told_apart({row.entity_id: _looks(row, name) for row, name in seen})
    for item in items:
        yield NameRow(item.id, given[item.id])
        met = {item.id, *(party for row in item.rows(ENCOUNTERS) for party in (row.actor_id, row.other_id))}
        yield from (KnownNameRow(item.id, key, given[key]) for key in (given if len(given) <= FEW else sorted(met)))


def _looks(row: PortraitRow, name: str) -> Looks:
    return Looks(name, row.start_time, row.start_x, row.colours, row.top_colours, row.starts_at_edge)


def _labelled(items: Sequence[Item]) -> list[str]:
    return [named(item.one(ENTITIES).label) or UNNAMED for item in items]


def _recognised(captioner: BriefCaptioner, items: Sequence[Item]) -> list[str]:
    return [captioner.subject(item.one(ENTITIES).label, item.one(PORTRAITS).strip) for item in items]


def _asked(captioner: FullCaptioner, items: Sequence[Item]) -> list[str]:
    given: list[str] = []
    for start in range(0, len(items), AT_A_TIME):
        some = items[start : start + AT_A_TIME]
        pictures = tuple(
            replace(load_strip(captioner.store, item.one(PORTRAITS).portrait)[0], label=f"Number {number}:")
            for number, item in enumerate(some, 1)
        )
        entities = [item.one(ENTITIES) for item in some]
        prompt = captioner.prompts.render("names", entities=entities, taken=given[-4 * AT_A_TIME :])
        question = explained(Question(prompt, pictures, max_new_tokens=LOCAL_TOKENS), Names)
        given += _in_order(len(some), captioner.model.ask(question, Names, partial(_in_order, len(some))))
    return given


def _in_order(count: int, reply: Names) -> list[str]:
    plain = {each.number: each.name.strip(" .,;:\"'") for each in reply.names}
    found = {
        number: named(name[:1].lower() + name[1:] if name[1:2].islower() else name) for number, name in plain.items()
    }
    if wrong := [number for number in range(1, count + 1) if not 2 <= len(found.get(number, "").split()) <= MOST_WORDS]:
        raise CallFailed(f"the captioner gave no short name for number {wrong[0]} of {count}")
    return [found[number] for number in range(1, count + 1)]
