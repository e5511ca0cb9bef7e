"""Two versions of a source side by side: their narratives, what those rest on, and what they cost."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from motionatlas_dagster.engine.tables import ENTITIES, NARRATIVE_SENTENCES, NARRATIVES
from motionatlas_dagster.engine.versions import Version
from motionatlas_dagster.review.snapshot import Snapshot
from motionatlas_dagster.store.manifest import CALLS
from motionatlas_dagster.store.tables import Tables


@dataclass(frozen=True)
class Figures:
    """Of some entities' narratives in one version. A reply counts once, whichever run paid for it."""

    words: int
    sentences: int
    supported: int
    calls: int
    tokens: int
    usd: float | None
    """None where a reply has no price."""

    @property
    def supported_share(self) -> float:
        return self.supported / max(self.sentences, 1)


@dataclass(frozen=True)
class Pair:
    entity_id: str
    video: str
    first: str
    second: str

    def marked(self) -> Iterator[tuple[bool, str, str]]:
        """Runs of words: whether they differ, and those of each side."""
        old, new = (re.findall(r"\S+\s*", text) for text in (self.first, self.second))
        matcher = difflib.SequenceMatcher(None, list(map(str.strip, old)), list(map(str.strip, new)), autojunk=False)
        for tag, a, b, c, d in matcher.get_opcodes():
            yield tag != "equal", "".join(old[a:b]), "".join(new[c:d])


@dataclass(frozen=True)
class Diff:
    versions: tuple[Version, Version]
    settings: dict[str, tuple[Any, Any]]
    """Those that differ, and the prompts that do."""
    shared: int
    """Entities that have a narrative in both. The figures are of these alone."""
    figures: tuple[Figures, Figures]
    changed: list[Pair]
    other_tracks: int
    """Shared ones whose clip or track differs. Found tracks are numbered anew, so an id can pass to another."""


def diff(tables: Tables, first: Version, second: Version) -> Diff:
    snapshots = [Snapshot(version.tables(tables), version.source) for version in (first, second)]
    old, new = (dict(snapshot.columns(NARRATIVES, ["entity_id", "text"]).iter_rows()) for snapshot in snapshots)
    columns = ["entity_id", "video", "media_hash", "track_hash"]
    before, after = ({row[0]: row[1:] for row in each.columns(ENTITIES, columns).iter_rows()} for each in snapshots)
    shared = sorted(old.keys() & new.keys() & before.keys() & after.keys())
    settings = second.changes_from(first)
    changed = [Pair(name, after[name][0], old[name], new[name]) for name in shared if old[name] != new[name]]
    sides = figures(tables, first, set(shared)), figures(tables, second, set(shared))
    return Diff((first, second), settings, len(shared), sides, changed, sum(before[x] != after[x] for x in shared))


def figures(tables: Tables, version: Version, only: Collection[str] | None = None) -> Figures:
    rows = Snapshot(version.tables(tables), version.source).columns(
        NARRATIVE_SENTENCES, ["entity_id", "support", "text"]
    )
    counts = Counter[str]()
    for name, support, text in rows.iter_rows():
        if only is None or name in only:
            counts.update(words=len(text.split()), sentences=1, supported=support != "none")
    replies = {
        reply.key: reply
        for manifest in version.manifests(tables)
        for shard in manifest.shards.values()
        for item, reply in tables.read(CALLS, shard)
        if only is None or item in only
    }.values()
    prices = [reply.usd for reply in replies]
    usd = None if None in prices else sum(price or 0.0 for price in prices)
    tokens = sum(reply.input_tokens + reply.output_tokens for reply in replies)
    return Figures(counts["words"], counts["sentences"], int(counts["supported"]), len(replies), tokens, usd)


def rows_of(found: Diff) -> Iterator[tuple[str, str, str]]:
    """The summary, as a label and a cell for each version."""
    n = max(found.shared, 1)
    cells = (
        {
            "Made": f"{version.made_at:%Y-%m-%d %H:%M} UTC" + (f", pilot of {version.pilot}" if version.pilot else ""),
            "Narratives": f"{version.narratives:,}",
            **{name: "unset" if values[side] is None else str(values[side]) for name, values in found.settings.items()},
            "Words a narrative": f"{own.words / n:.0f}",
            "Sentences with support": f"{own.supported:,} of {own.sentences:,} ({own.supported_share:.0%})",
            "Calls a narrative": f"{own.calls / n:.1f}",
            "Tokens a narrative": f"{own.tokens / n:,.0f}",
            "Cost of 1,000 narratives": "no price set" if own.usd is None else f"${1000 * own.usd / n:,.2f}",
        }
        for side, (version, own) in enumerate(zip(found.versions, found.figures, strict=True))
    )
    first, second = cells
    return ((label, first[label], second[label]) for label in first)
