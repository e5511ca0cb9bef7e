"""How often the 95% intervals hold the truth, in a seeded simulation: python -m benchmarks.intervals

Each video has its own chances of correct, wrong and miss, drawn around the true ones, and its own number of questions.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from motionatlas_dagster.bench.metrics import paired_difference
from motionatlas_dagster.bench.tables import Judged

OUTCOMES = ("correct", "wrong", "miss")
MENDED = 0.15
"""The second model gets this share of the first one's other questions right, on average."""
SPOILED = 0.1


@dataclass(frozen=True)
class Design:
    videos: int
    questions: float
    """The mean for a video."""
    chances: tuple[float, float, float]
    likeness: float
    """The correlation of two questions on one video."""


DESIGNS = {
    "release-sized": Design(107, 19, (0.4, 0.28, 0.32), 0.1),
    "scenes-sized": Design(40, 5, (0.5, 0.2, 0.3), 0.2),
    "strongly clustered": Design(30, 19, (0.4, 0.28, 0.32), 0.5),
    "weak model": Design(40, 5, (0.08, 0.12, 0.8), 0.1),
    "ten videos": Design(10, 10, (0.4, 0.28, 0.32), 0.1),
}


def coverage(design: Design, trials: int, rng: np.random.Generator) -> dict[str, float]:
    correct, wrong, _ = design.chances
    truth = {"accuracy": correct, "recall": correct + wrong, "precision": correct / (correct + wrong)}
    truth |= {"weighted_score": correct - wrong / 2, "difference": SPOILED * correct - MENDED * (1 - correct)}
    covered: Counter[str] = Counter()
    for _ in range(trials):
        first, second = [], []
        for video in map(str, range(design.videos)):
            chances = rng.dirichlet(np.array(design.chances) * (1 / design.likeness - 1))
            count, mended = 1 + rng.negative_binomial(3, 3 / (2 + design.questions)), rng.uniform(0, 2 * MENDED)
            for number, (pick, luck) in enumerate(zip(rng.choice(3, count, p=chances), rng.random(count), strict=True)):
                other = int(luck < SPOILED) if pick == 0 else 0 if luck < mended else pick
                first.append(Judged(f"{video}/{number}", video, video, classification=OUTCOMES[pick]))
                second.append(Judged(f"{video}/{number}", video, video, classification=OUTCOMES[other]))
        found = paired_difference(first, second)
        for name, value in truth.items():
            low, high = (
                getattr(found.metrics["accuracy"], end)
                if name == "difference"
                else getattr(found.first, f"{name}_{end}")
                for end in ("low", "high")
            )
            covered[name] += low is not None and low <= value <= high
    return {name: count / trials for name, count in covered.items()}


if __name__ == "__main__":
    for label, each in DESIGNS.items():
        shares = coverage(each, 2000, np.random.default_rng(1000))
        print(f"{label}, {each}:\n  " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
