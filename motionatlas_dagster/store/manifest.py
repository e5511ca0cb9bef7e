"""The record of one build of a stage: which files hold it, and what became of each item."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pydantic import BaseModel

from motionatlas_dagster.core.calls import UsedReply
from motionatlas_dagster.core.hashing import digest, seed_from
from motionatlas_dagster.store.table import Table

SHARDS = 64

Status = Literal["done", "rejected", "failed", "waiting"]
"""A waiting item is outside a pilot, or queued for a batch."""


@dataclass(frozen=True, slots=True)
class Entry:
    unit: str
    video: str
    item: str
    status: Status
    reason: str
    inputs: str
    """The fingerprint of everything that the unit was given."""
    output: str
    """The hash of the item's rows."""


# Every stage writes these two beside its own tables.
LEDGER = Table("ledger", Entry)
CALLS = Table("calls", UsedReply)


class Shard(BaseModel):
    inputs: str
    output: str
    counts: dict[str, int]
    """Items by status."""
    files: dict[str, str]
    """Store keys by table; a table with no rows here has none."""
    rows: dict[str, int]
    usage: dict[str, float]
    """Sums over the replies used: calls, input_tokens, output_tokens."""

    @property
    def settled(self) -> bool:
        return not (self.counts.get("failed") or self.counts.get("waiting"))


class Manifest(BaseModel):
    """Files are never changed, and the manifest is swapped in whole, so a reader always sees whole shards."""

    stage: str
    partition: dict[str, str]
    fingerprint: dict[str, str] = {}
    upstream: dict[str, str] = {}
    """The version of each stage that this one reads, as it was read. Empty for one that had not been built."""
    finished: bool = False
    """False while a run is under way or was cut short: shards may then be of different builds."""
    task_seconds: float | None = None
    """The mean time of the tasks that the last build with any work did."""
    shards: dict[int, Shard] = {}

    @property
    def version(self) -> str:
        return digest(sorted(shard.output for shard in self.shards.values() if shard.counts.get("done")))

    def total(self, of: Literal["counts", "rows", "usage"]) -> Counter[str]:
        return sum((Counter(getattr(shard, of)) for shard in self.shards.values()), Counter())


def stages_behind(manifests: Iterable[Manifest]) -> set[str]:
    """Of one partition's stages, those that rest on a table which has changed since, however far upstream."""
    by_stage = {manifest.stage: manifest for manifest in manifests}

    @cache
    def behind(stage: str) -> bool:
        read = by_stage[stage].upstream
        return any(by_stage[name].version != read[name] or behind(name) for name in read if name in by_stage)

    return set(filter(behind, by_stage))


def shard_of(video: str) -> int:
    return seed_from(video) % SHARDS
