"""What finding entities in bare videos would take. Its work goes by seconds of footage, and not by entities."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from motionatlas_dagster.context import Context
from motionatlas_dagster.engine.finding.tables import SEGMENTS, SegmentRow
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.planning.usage import earlier_builds
from motionatlas_dagster.runner.work import Unit
from motionatlas_dagster.sources.listing import Listing
from motionatlas_dagster.store.manifest import Manifest

ASSUMED = {"videos": 0.005, "shots": 0.1, "detections": 0.75, "found_tracks": 0.5}
"""Seconds on one core for a second of footage; for `detections`, for a frame. They were measured with no GPU."""
ASSUMED_ENTITIES = 0.5
"""For a second of footage."""
OPENING_SECONDS = 3.0


@dataclass
class Footage:
    """What is still to be worked on, as it adds up from stage to stage."""

    context: Context
    seconds: float = 0.0
    tasks: int = 0

    def add(self, units: Sequence[Unit]) -> None:
        """`units` are a stage's own due work. It does that, and all that the stages before it have yet to hand on."""
        given = [unit.payload[0] if isinstance(unit.payload, tuple) else unit.payload for unit in units]
        own = sum(each.seconds for each in given if isinstance(each, SegmentRow))
        if named := {unit.id for unit in units if unit.payload is None}:
            rows = self.context.tables.rows(SEGMENTS, self.context.partition)
            own += sum(row.seconds for row in rows if row.video in named)
        own += self._length([each for each in given if isinstance(each, Listing)])
        self.seconds, self.tasks = self.seconds + own, self.tasks + len(units)

    def time_for(self, stage: str) -> tuple[float, str]:
        """Seconds on the clock, and what they rest on."""
        settings, basis = self.context.settings, "assumed"
        rate = ASSUMED[stage] * (settings.detect.fps if stage == "detections" else 1)
        for build in earlier_builds(self.context.tables, stage, self.context.partition):
            if build.task_seconds and (length := self._length_in(build)):
                counts = build.total("counts")
                rate, basis = build.task_seconds * counts.total() / length, f"the videos of {build.partition['source']}"
                break
        width = min(settings.compute.width, max(1, self.tasks, int(self.seconds / 60)))
        return rate * self.seconds / width, basis

    def entities(self) -> float:
        """How many the footage may hold."""
        for build in earlier_builds(self.context.tables, "found_tracks", self.context.partition):
            if length := self._length_in(build):
                return self.seconds * build.total("rows")["found_tracks"] / length
        return self.seconds * ASSUMED_ENTITIES

    def _length_in(self, build: Manifest) -> float:
        """Nothing where a pilot has left some out, since the stages then did unlike amounts."""
        detected = self.context.tables.manifest(SEGMENTS.stage, build.partition)
        if not detected or (detected.total("counts")["waiting"] and build.stage in ("videos", "shots")):
            return 0
        return sum(row.seconds for row in self.context.tables.rows(SEGMENTS, build.partition))

    def _length(self, listings: Sequence[Listing]) -> float:
        """From as many as can be opened in a few seconds, spread over the list."""
        began, lengths = time.monotonic(), list[float]()
        for listing in sorted(listings, key=lambda listing: listing.stamp):
            if lengths and time.monotonic() - began > OPENING_SECONDS:
                break
            lengths.append(0.0)
            with suppress(InputError):
                clip, chosen = self.context.source.open_listed(listing), self.context.settings.detect
                whole = clip.time_at(clip.frame_count)
                lengths[-1] = max(0.0, min(whole, chosen.end or whole) - chosen.start)
        return sum(lengths) * len(listings) / max(1, len(lengths))
