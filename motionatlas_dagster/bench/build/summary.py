"""Figures on built checklists, and several of them as one benchmark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scipy.special import chdtrc

from motionatlas_dagster.bench.build.tables import MCQ_CHECKLISTS, McqRow
from motionatlas_dagster.bench.checklist import Benchmark
from motionatlas_dagster.context import CheckResult, Context
from motionatlas_dagster.store.table import Partition
from motionatlas_dagster.store.tables import Tables

UNLIKELY = 0.001


def drops(tables: Tables, partition: Partition) -> Counter[str]:
    """How many entities, facts and questions each stage dropped, by the kind of reason."""
    return Counter(
        f"{re.split(r'[:.]', entry.reason, maxsplit=1)[0]} (in {stage})"
        for stage in ("descriptions", "facts", "mcq_drafts", "mcq_checklists")
        for entry in tables.entries(stage, partition, "rejected")
    )


def key_positions(rows: Iterable[McqRow]) -> tuple[list[int], float]:
    """How often each position holds the key, and the chance of a tally this uneven if keys fall at random."""
    found: Counter[int] = Counter()
    expected: dict[int, float] = {}
    for row in rows:
        found[row.answer_index] += 1
        values = row.roles.count("value")
        expected |= {position: expected.get(position, 0) + 1 / values for position in range(values)}
    spread = sum((found[position] - share) ** 2 / share for position, share in expected.items())
    return [found[position] for position in sorted(expected)], float(chdtrc(max(1, len(expected) - 1), spread))


def keys_balanced(context: Context) -> CheckResult:
    """No position holds the key more often than chance allows."""
    counts, chance = key_positions(context.tables.rows(MCQ_CHECKLISTS, context.partition))
    wrong = f"the {sum(counts)} keys fall unevenly on the positions, so a guess can beat chance"
    return chance > UNLIKELY, wrong, {"keys by position": ", ".join(map(str, counts)), "chance": chance}


def has_questions(context: Context) -> CheckResult:
    """At least one question is left."""
    aspects = Counter(row.aspect for row in context.tables.rows(MCQ_CHECKLISTS, context.partition))
    return bool(aspects), "0 questions are left; `rejections` says why", {"questions": aspects.total(), **aspects}


def joined(checklists: Sequence[Benchmark]) -> Benchmark:
    """Two sources may use one entity id, so with several, each question's id starts with its source."""
    if len(checklists) == 1:
        return checklists[0]
    questions = (replace(mcq, id=f"{each.samples[0].source}/{mcq.id}") for each in checklists for mcq in each.questions)
    return Benchmark(tuple(sample for each in checklists for sample in each.samples), tuple(questions))
