"""One shard being rebuilt: the rows that still hold, joined by the new ones as they come."""

from collections import Counter, defaultdict
from typing import Any

from motionatlas_dagster.core.calls import UsedReply
from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.runner.attempt import Outcome
from motionatlas_dagster.runner.pending import Pending, Task
from motionatlas_dagster.runner.work import Rejection
from motionatlas_dagster.store.manifest import CALLS, LEDGER, Entry, Manifest, Shard, Status
from motionatlas_dagster.store.table import Item, Table, values_of


class ShardBuild:
    def __init__(self, pending: Pending, number: int) -> None:
        self.number, self._pending, self._stage = number, pending, pending.stage
        plan = pending.plan(number)
        self.due = plan.due
        self.unfinished = len(plan.due)
        self._kept = plan.kept
        self._entries: list[Entry] = []
        self._rows: dict[str, list[Any]] = {}
        self._replies: dict[str, list[UsedReply]] = {}
        for task in plan.left_out:
            self._add(task, Outcome("waiting", "outside the pilot"))
        given = (*self._stage.needs, *self._stage.optional) if plan.due and not self._stage.units else ()
        self._given = {
            table.name: pending.tables.by_item(table, pending.upstream(table.stage, number)) for table in given
        }
        own = self._stage.tables if any(task.held for task in plan.due) else ()
        self._given |= {table.name: pending.tables.by_item(table, pending.intact.get(number)) for table in own}

    def payload(self, task: Task) -> object:
        if self._stage.units:
            return task.unit.payload
        items = [
            Item(item, task.unit.video, {name: rows.get(item, []) for name, rows in self._given.items()}, task.held)
            for item in task.items
        ]
        return items if self._stage.by_video else items[0]

    def finish(self, task: Task, outcome: Outcome) -> None:
        self._add(task, outcome)
        self.unfinished -= 1

    def write(self, manifest: Manifest) -> Shard | None:
        """Store the shard's files; None where nothing is left in it."""
        tables, last = self._pending.tables, self._pending.intact.get(self.number) if self._kept else None
        entries = sorted((*self._kept, *self._entries), key=lambda entry: (entry.unit, entry.item))
        if not entries:
            return None
        done = [entry for entry in entries if entry.status == "done"]
        content: list[tuple[Table[Any], list[tuple[str, Any]]]] = [(LEDGER, [(entry.item, entry) for entry in entries])]
        for table in self._stage.tables:
            rows = tables.by_item(table, last)
            rows |= {item: [row for row in new if type(row) is table.row] for item, new in self._rows.items()}
            content.append((table, [(entry.item, row) for entry in done for row in rows.get(entry.item, ())]))
        replies = tables.by_item(CALLS, last) | self._replies
        used = [(unit, reply) for unit in sorted({entry.unit for entry in entries}) for reply in replies.get(unit, ())]
        content.append((CALLS, used))
        return Shard(
            inputs=self._pending.inputs(self.number),
            output=digest([(entry.item, entry.output) for entry in done]),
            counts=Counter(entry.status for entry in entries),
            files={table.name: tables.write(manifest, table, rows) for table, rows in content if rows},
            rows={table.name: len(rows) for table, rows in content[1:-1]},
            usage={
                "calls": len(used),
                "input_tokens": sum(reply.input_tokens for _, reply in used),
                "output_tokens": sum(reply.output_tokens for _, reply in used),
            },
        )

    def _add(self, task: Task, outcome: Outcome) -> None:
        def note(item: str, status: Status, reason: str = "", output: str = "") -> None:
            self._entries.append(Entry(task.unit.id, task.unit.video, item, status, reason, task.inputs, output))

        self._replies[task.unit.id] = outcome.replies
        if outcome.status != "done":
            for item in task.items or (task.unit.id,):
                note(item, outcome.status, outcome.reason)
            return
        item_of = self._stage.item_of
        rows: dict[str, list[Any]] = defaultdict(
            list, {item: [] for item in task.items or ([] if item_of else [task.unit.id])}
        )
        rejections = [row for row in outcome.rows if isinstance(row, Rejection)]
        for row in outcome.rows:
            if type(row) in (table.row for table in self._stage.tables):
                rows[item_of(row) if item_of else _owner(row, task)].append(row)
            elif not isinstance(row, Rejection):
                raise TypeError(f"{self._stage.name} has no table for a {type(row).__name__}")
        for rejection in rejections:
            note(rejection.item, "rejected", rejection.reason)
            # In a stage that finds its own items, a rejected namesake does not take a sound item with it.
            if task.items or not rows.get(rejection.item):
                rows.pop(rejection.item, None)
        for item, own in rows.items():
            note(item, "done", output=digest([[type(row).__name__, *values_of(row)] for row in own]))
        self._rows |= rows


def _owner(row: Any, task: Task) -> str:
    """A row about a whole video is kept with its first entity."""
    named = getattr(row, "entity_id", None)
    return named if named in task.items else task.items[0] if task.items else task.unit.id
