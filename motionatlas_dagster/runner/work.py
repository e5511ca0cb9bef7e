"""A stage as the runner is given it: a function from items to rows, and all that its result depends on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.store.table import Partition, Table


@dataclass(frozen=True)
class Unit:
    """A piece of work for a stage that reads from outside the store. It is done again when `stamp` changes."""

    id: str
    video: str
    stamp: str
    payload: Any = None


@dataclass(frozen=True)
class Rejection:
    """Yielded in place of rows. It may name the item, or a part of it that was dropped, such as one question."""

    item: str
    reason: str


@dataclass(frozen=True)
class Stage:
    """`work` yields rows of `tables`, and Rejections. It is given one of:

    - an Item, for each item that every stage in `needs` has done;
    - a list of all such Items of one video, if `by_video`;
    - each Unit's payload, if there are `units`.

    If it raises InputError, its items are rejected. RunStopped ends the run. Anything else fails its items, which the
    next run tries again.
    """

    name: str
    tables: Sequence[Table[Any]]
    work: Callable[[Any], Iterable[Any]]
    fingerprint: Mapping[str, object]
    """All but upstream rows that shapes the result, as JSON values: "code", "settings", "prompt", "model"."""
    needs: Sequence[Table[Any]] = ()
    optional: Sequence[Table[Any]] = ()
    """Read where they have rows for the item; their absence holds nothing up."""
    units: Callable[[], Iterable[Unit]] | None = None
    by_video: bool = False
    decodes_video: bool = False
    """Runs in worker processes, so `work` and its payload must pickle."""
    slow: bool = False
    """It runs a neural model of its own on the video, which a plan must not set off."""
    threads: int = 1
    item_of: Callable[[Any], str] | None = None
    """Which item a row belongs to, where one call of `work` covers several. By default, the unit itself."""
    holds_over: Sequence[str] = ()
    """Stages upstream. While one has an item failed or waiting, `work` gets it as `held`, with its own last rows."""
    before_entities: bool = False
    """Its items are videos, so a pilot's choice of entities says nothing of them."""
    piloted: bool = False
    """A pilot chooses among its units."""
    partition: Partition | None = None
    """Of its tables, where that is not the one that it was made for."""

    @property
    def hashes(self) -> dict[str, str]:
        """The fingerprint as a manifest holds it: a hash of each part."""
        return {part: digest(value) for part, value in self.fingerprint.items()}
