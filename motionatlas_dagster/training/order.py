"""Every step's examples, fixed beforehand: they are the same after a resume, and for any number of processes."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Sequence

from motionatlas_dagster.training.collation import Fitted


def in_order(examples: Sequence[Fitted], count: int, seed: int, balance: Sequence[str] = ()) -> list[Fitted]:
    """Whole shuffled epochs, up to `count`. Examples are grouped by which words of `balance` their answers use, and
    each group is spread evenly over the epoch.

    A small batch that happens to say "left" three times mostly teaches that "left" is common. That part of the
    gradient says nothing of the pictures, and it cancels in a balanced batch.
    """
    words = re.compile(rf"\b(?:{'|'.join(map(re.escape, balance))})\b" if balance else "(?!)")
    groups: dict[tuple[str, ...], list[Fitted]] = defaultdict(list)
    for example in examples:
        groups[tuple(dict.fromkeys(words.findall(" ".join(example.row.answers))))].append(example)
    chance, order = random.Random(seed), []
    for _ in range(math.ceil(count / len(examples))):
        placed = []
        for group in groups.values():
            offset, shuffled = chance.random(), chance.sample(group, len(group))
            placed += [((rank + offset) / len(group), example) for rank, example in enumerate(shuffled)]
        order += [example for _, example in sorted(placed, key=lambda pair: pair[0])]
    return order[:count]
