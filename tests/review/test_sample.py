import random

from motionatlas_dagster.review.sample import estimate
from motionatlas_dagster.review.worklist import Line, shuffled


def lines(count, source="s"):
    return [Line(source, "v", f"e{number}", 0, 0, (1, 0, 0), narrative="unreviewed") for number in range(count)]


def test_the_interval_holds_the_true_share_though_the_worst_were_reviewed_first():
    rng, held = random.Random(0), 0
    for trial in range(60):
        population = lines(300, f"s{trial}")
        bad = {line.entity_id for line in population[:60]}
        for line in (*rng.sample(population[:60], 40), *shuffled(population)[:50]):
            line.narrative = "rejected" if line.entity_id in bad else "accepted"
        low, high = estimate(population).interval
        held += low <= 0.2 <= high
    assert held >= 54


def test_decisions_beyond_a_gap_are_told_of_and_not_counted():
    order = shuffled(population := lines(30))
    for line in order[:20]:
        line.narrative = "accepted"
    order[3].narrative, order[12].narrative, order[15].narrative = "edited", "stale", "rejected"
    found = estimate(population)
    assert (found.reviewed, found.bad, found.gap, found.beyond) == (12, 1, order[12], 7)
    order[11].narrative, order[11].flagged = "", (1, 0, 0)  # A run has removed it since it was decided on.
    assert estimate(population).gap is order[11]
    order[9].narrative = "unreviewed"
    assert estimate(population).interval is None
