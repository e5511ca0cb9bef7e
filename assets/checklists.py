"""Building a benchmark from a source: descriptions, facts, draft questions and the checked list."""

from collections import Counter
from itertools import islice
from typing import Any

from motionatlas_dagster.assets.factory import stage_asset
from motionatlas_dagster.assets.previews import ROWS, markdown_table, picture
from motionatlas_dagster.bench.build.pipeline import PIPELINE
from motionatlas_dagster.bench.build.summary import key_positions
from motionatlas_dagster.bench.build.tables import MCQ_CHECKLISTS
from motionatlas_dagster.context import Context
from motionatlas_dagster.engine.tables import CROPS

GROUP = "checklists"
SECTIONS = ("checklist", "models")
UNLIKELY = 0.001


def keys_balanced(context: Context) -> tuple[bool, dict[str, Any]]:
    """No position holds the key more often than chance allows."""
    counts, chance = key_positions(context.tables.rows(MCQ_CHECKLISTS, context.partition))
    return chance > UNLIKELY, {"keys by position": str(counts), "chance": chance}


def has_questions(context: Context) -> tuple[bool, dict[str, Any]]:
    """At least one question is left."""
    aspects = Counter(row.aspect for row in context.tables.rows(MCQ_CHECKLISTS, context.partition))
    return bool(aspects), {"questions": aspects.total(), **aspects}


def _first_entity(context: Context) -> str:
    for item in context.tables.items([MCQ_CHECKLISTS, CROPS], context.partition):
        if rows := item.rows(MCQ_CHECKLISTS):
            shown = ({"aspect": r.aspect, "question": r.question, "key": r.options[r.answer_index]} for r in rows)
            pictures = [picture(context, crop.strip) for crop in item.rows(CROPS)[:1]]
            return "\n\n".join([*pictures, markdown_table(islice(shown, ROWS))])
    return "No questions."


descriptions = stage_asset(
    PIPELINE["descriptions"],
    group=GROUP,
    deps=["events", "narratives", "measurements", "crops", "overviews", "conflicts"],
    sections=SECTIONS,
)
facts = stage_asset(PIPELINE["facts"], group=GROUP, deps=["descriptions", "measurements", "reviews"], sections=SECTIONS)
mcq_drafts = stage_asset(PIPELINE["mcq_drafts"], group=GROUP, deps=["facts", "descriptions"], sections=SECTIONS)
mcq_checklists = stage_asset(
    PIPELINE["mcq_checklists"],
    group=GROUP,
    deps=["mcq_drafts", "descriptions", "measurements", "reviews"],
    sections=SECTIONS,
    checks=[has_questions, keys_balanced],
    preview=_first_entity,
    last=True,
)

ASSETS = [descriptions, facts, mcq_drafts, mcq_checklists]
