"""What must hold of the engine's tables."""

from collections import Counter
from itertools import pairwise

from scipy.special import bdtrc

from motionatlas_dagster.context import CheckResult, Context
from motionatlas_dagster.context.declaration import leading_to
from motionatlas_dagster.engine.tables import CONFIRMATIONS, ENTITIES, EVENTS, VERDICTS

WORST_DISTRACTOR_RATE = 0.2
"""A referee who guesses picks the distractor a third of the time."""
EXAMPLES = 5


def every_entity_accounted_for(context: Context) -> CheckResult:
    """Each entity has a caption, a rejection with its reason, or a place in the queue after a pilot."""
    tables, partition = context.tables, context.partition
    lost = {entry.item for entry in tables.entries("entities", partition, "done")}
    total = len(lost)
    lost -= {entry.item for entry in tables.entries("caption_dataset", partition, "done")}
    for stage in leading_to("caption_dataset"):
        for status in ("rejected", "waiting") if lost else ():
            lost -= {entry.item for entry in tables.entries(stage, partition, status)}
    wrong = f"{len(lost)} of {total} entities have neither a caption nor a rejection. Run the source again"
    return (
        not lost,
        wrong,
        {"entities": total, "unaccounted": len(lost), "examples": ", ".join(sorted(lost)[:EXAMPLES])},
    )


def events_tile_the_track(context: Context) -> CheckResult:
    """Each entity's events run from its first annotated frame to its last, with no gap and no overlap."""
    broken = []
    for item in context.tables.items([EVENTS, ENTITIES], context.partition):
        events = item.rows(EVENTS)
        starts, ends = [event.start_frame for event in events], [event.end_frame for event in events]
        spans = [(entity.start_frame, entity.end_frame) for entity in item.rows(ENTITIES)]
        joined = starts[1:] == ends[:-1] and all(a < b for a, b in pairwise([*starts, *ends[-1:]]))
        if not events or not joined or spans != [(starts[0], ends[-1])]:
            broken.append(item.id)
    wrong = f"the events of {len(broken)} entities leave a gap, overlap or miss an end of the track"
    return not broken, wrong, {"broken": len(broken), "examples": ", ".join(broken[:EXAMPLES])}


def distractor_rate(context: Context) -> CheckResult:
    """The referee picks the distractor at most a fifth of the time, or too few verdicts show otherwise (p > 0.05)."""
    rows = context.tables.rows(VERDICTS, context.partition)
    picks = Counter(row.picked for row in rows if row.picked_option is not None)
    total, fooled = picks.total(), picks["distractor"]
    passed = _seldom(fooled, total)
    wrong = (
        f"the referee picked the distractor in {fooled} of {total} verdicts, so it may be guessing. Try a stronger one"
    )
    return passed, wrong, {"verdicts": total, "distractor picks": fooled, "rate": fooled / total if total else None}


def decoy_rate(context: Context) -> CheckResult:
    """The referee accepts a decoy in at most a fifth of its calls, or too few calls show otherwise (p > 0.05)."""
    rows = context.tables.rows(CONFIRMATIONS, context.partition)
    calls = {(row.entity_id, row.event_index): row.outcome == "discarded" for row in rows}
    total, fooled = len(calls), sum(calls.values())
    passed = _seldom(fooled, total)
    wrong = f"the referee accepted a decoy in {fooled} of {total} calls, which are discarded. Try a stronger one"
    return passed, wrong, {"calls": total, "discarded": fooled, "rate": fooled / total if total else None}


def _seldom(fooled: int, total: int) -> bool:
    return not fooled or bool(bdtrc(fooled - 1, total, WORST_DISTRACTOR_RATE) > 0.05)
