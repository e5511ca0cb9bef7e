"""Which of a stage's work is already done, judged by fingerprints alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import product

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import RunStopped
from motionatlas_dagster.runner.holdover import Holdover
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.store.damage import damaged_on_disk, noted
from motionatlas_dagster.store.manifest import LEDGER, Entry, Manifest, Shard, shard_of
from motionatlas_dagster.store.table import Partition
from motionatlas_dagster.store.tables import Tables

STRIP_COLUMNS = ("strip", "portrait", "close_ups", "cut_outs")
"""A stage whose tables have such a column renders the pictures, and does so again for those that are lost."""


@dataclass(frozen=True)
class Task:
    """One call of a stage's `work`."""

    unit: Unit
    items: tuple[str, ...]
    inputs: str
    held: bool = False


@dataclass
class ShardPlan:
    kept: list[Entry] = field(default_factory=list)
    due: list[Task] = field(default_factory=list)
    left_out: list[Task] = field(default_factory=list)
    """Due, but outside the pilot."""


class Pending:
    """A stage's last build, set against what it would be given now. It reads ledgers, and builds nothing."""

    def __init__(
        self,
        stage: Stage,
        partition: Partition,
        tables: Tables,
        only: Collection[str] | None = None,
        retry_rejected: bool = False,
    ) -> None:
        self.stage, self.tables, self._only, self._retry_rejected = stage, tables, only, retry_rejected
        self.fingerprint = stage.hashes
        self._count: int | None = None
        self.last = tables.manifest(stage.name, partition)
        self._required = list(dict.fromkeys(table.stage for table in stage.needs))
        self._upstream: dict[str, Manifest] = {}
        self.versions: dict[str, str] = {}
        for name in dict.fromkeys(table.stage for table in (*stage.needs, *stage.optional)):
            manifest = tables.manifest(name, partition)
            self.versions[name] = manifest.version if manifest else ""
            if not manifest.finished if manifest else name in self._required:
                state = "is being built, or was cut short," if manifest else "has not been built"
                raise RunStopped(f"{stage.name} needs {name}, which {state} for {' '.join(partition.values())}")
            if manifest:
                self._upstream[name] = manifest
        self._holdover = Holdover.behind(stage.holds_over, tables, partition)
        self._units: dict[int, list[Unit]] = defaultdict(list)
        for unit in stage.units() if stage.units else ():
            self._units[shard_of(unit.video)].append(unit)
        stored = self.last.shards if self.last else {}
        sound = self._sound_files(tables.folder(stage.name, partition), stored.values())
        self.intact = {number: shard for number, shard in stored.items() if sound.issuperset(shard.files.values())}
        self._lost_pictures = self._items_with_lost_strips()
        given = self._units if stage.units else self._upstream[self._required[0]].shards
        self._numbers = sorted({*given, *stored})
        self.dirty = [number for number in self._numbers if not self._is_current(number)]

    @property
    def changed(self) -> list[str]:
        """The parts of the fingerprint that differ from the last build's."""
        last = self.last.fingerprint if self.last else self.fingerprint
        return sorted(part for part in {*last, *self.fingerprint} if last.get(part) != self.fingerprint.get(part))

    @property
    def is_current(self) -> bool:
        """Whether a build would find nothing to do, and nothing to record."""
        if not (self.last and self.last.finished and self.last.upstream == self.versions):
            return False
        # A shard whose items were all rejected upstream has no work, and is never stored.
        return not any(number in self.last.shards or self._tasks(number) for number in self.dirty)

    def is_behind(self) -> bool:
        """Whether what it is given has changed since its last build. A shard with nothing to work on is not stored."""
        stored = self.last.shards if self.last else {}
        return any(stored[n].inputs != self.inputs(n) if n in stored else self._tasks(n) for n in self._numbers)

    def count(self) -> int:
        """How many calls of `work` are due."""
        if self._count is None:
            self._count = sum(len(self.plan(number).due) for number in self.dirty)
        return self._count

    def upstream(self, stage: str, number: int) -> Shard | None:
        return self._upstream[stage].shards.get(number) if stage in self._upstream else None

    def inputs(self, number: int) -> str:
        stamps = sorted((unit.id, unit.stamp) for unit in self._units.get(number, ()))
        outputs = {name: shard.output for name in self._upstream if (shard := self.upstream(name, number))}
        return digest(self.fingerprint, stamps, outputs, *self._holdover.stamp(number))

    def plan(self, number: int) -> ShardPlan:
        before = defaultdict(list)
        for _, entry in self.tables.read(LEDGER, self.intact.get(number)):
            before[entry.unit].append(entry)
        lasting = ("done",) if self._retry_rejected else ("done", "rejected")
        plan, lost = ShardPlan(), self._lost_pictures.get(number, ())
        for task in self._tasks(number):
            entries = before.get(task.unit.id)
            holds = entries and all(entry.inputs == task.inputs and entry.status in lasting for entry in entries)
            if entries and holds and not any(entry.item in lost for entry in entries):
                plan.kept += entries
            elif (
                self._only is None
                or (self.stage.units and not self.stage.piloted)
                or any(item in self._only for item in task.items or (task.unit.id,))
            ):
                plan.due.append(task)
            else:
                plan.left_out.append(task)
        return plan

    def _sound_files(self, folder: str, shards: Iterable[Shard]) -> set[str]:
        store = self.tables.store
        present = set(store.keys(folder)) & {key for shard in shards for key in shard.files.values()}
        return present - damaged_on_disk(store, present) - noted(store, folder)

    def _items_with_lost_strips(self) -> dict[int, set[str]]:
        """By shard."""
        columns = [(table, name) for table in self.stage.tables for name in STRIP_COLUMNS if name in table.schema.names]
        found: dict[int, set[str]] = defaultdict(set)
        if columns and (lost := noted(self.tables.store, "images")):
            for (table, name), (number, shard) in product(columns, self.intact.items()):
                if items := {item for item, row in self.tables.read(table, shard) if getattr(row, name) in lost}:
                    found[number] |= items
        return found

    def _is_current(self, number: int) -> bool:
        shard = self.intact.get(number)
        if shard is None or number in self._lost_pictures or (self._retry_rejected and shard.counts.get("rejected")):
            return False
        return shard.settled and shard.inputs == self.inputs(number)

    def _tasks(self, number: int) -> list[Task]:
        if self.stage.units:
            return [Task(unit, (), digest(self.fingerprint, unit.stamp)) for unit in self._units.get(number, ())]
        done = {
            name: {e.item: e for _, e in self.tables.read(LEDGER, self.upstream(name, number)) if e.status == "done"}
            for name in self._upstream
        }
        last = self.tables.read(LEDGER, self.intact.get(number)) if self._holdover.upstream else ()
        held, unusable = self._holdover.sort(number, [entry for _, entry in last if entry.status == "done"])

        def outputs(item: str) -> dict[str, str]:
            return {name: entries[item].output for name, entries in done.items() if item in entries}

        groups: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
        for item, entry in done[self._required[0]].items():
            if all(item in done[name] for name in self._required) and item not in unusable:
                groups[entry.video if self.stage.by_video else item, entry.video][item] = outputs(item)
        return [
            Task(Unit(name, video, ""), tuple(given), digest(self.fingerprint, given))
            for (name, video), given in groups.items()
        ] + [
            Task(Unit(e.item, e.video, ""), (e.item,), digest(self.fingerprint, outputs(e.item), "held"), held=True)
            for e in held
        ]
