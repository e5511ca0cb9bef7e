"""Each stage's inputs and rows, as recorded, for test_versions.py. To record them again: python -m tests.recorded"""

import dataclasses
import shutil
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from motionatlas_dagster.bench.build.pipeline import PIPELINE as CHECKLIST
from motionatlas_dagster.cli.demo import _add_encounter
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.media.picture import load_strip
from motionatlas_dagster.motion.trajectory import Trajectory
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.scenes.suite import write_scenes
from motionatlas_dagster.store.manifest import Manifest
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides
from tests.engine import simulated
from tests.server import Server

ARCHIVE = Path(__file__).with_name("stored") / "recorded.tar.xz"
PARTITION = {"source": "scenes"}
SETTINGS = """
overview = {frames = 3, max_pixels = 4096}
crop = {frames = 3, max_pixels = 4096}
checklist = {writer = "measurements", min_richness = 0}
models.remote.simulated.key_by_url = false
sources.scenes.path = "scenes/records.jsonl"
"""
SEEDS = (3, 13)


def stages():
    return PIPELINE | CHECKLIST


@contextmanager
def opened(home):
    with (
        Server(simulated.answer) as server,
        Run(Workspace(home), Overrides(model=server.model()), workers=Inline()) as run,
    ):
        yield run.context(PARTITION)


def unpacked(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def compare(context, spec):
    """None where it has another version, prompt or setting than was recorded. Otherwise, the tables that differ."""
    stage, tables = spec(context), context.tables
    recorded = tables.manifest(stage.name, PARTITION)
    if recorded is None or recorded.fingerprint != stage.hashes:
        return None
    before = {table.name: list(tables.rows(table, PARTITION)) for table in spec.writes}
    tables.publish(Manifest(stage=stage.name, partition=PARTITION))
    try:
        context.build(stage)
        after = {table.name: list(tables.rows(table, PARTITION)) for table in spec.writes}
    finally:
        tables.publish(recorded)
    return [name for name in before if not _alike(before[name], after[name], tables.store)]


def _alike(old, new, store):
    """But for the last digits, which differ from one processor to another."""
    if isinstance(old, bytes) and old != new and new:
        old, new = Trajectory.from_bytes(old), Trajectory.from_bytes(new)
    if dataclasses.is_dataclass(old):
        old, new = ([getattr(row, field.name) for field in dataclasses.fields(row)] for row in (old, new))
    if isinstance(old, str) and old != new and old.startswith("images/") and new:
        old, new = ([np.asarray(each.image(), float) for each in load_strip(store, key)] for key in (old, new))
        return [x.shape for x in old] == [x.shape for x in new] and all(
            map(lambda a, b: abs(a - b).mean() < 0.5, old, new)
        )
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(_alike(a, b, store) for a, b in zip(old, new, strict=True))
    if isinstance(old, float | np.ndarray) and new is not None:
        return np.shape(old) == np.shape(new) and np.allclose(old, new, 0.01, 0.01, equal_nan=True)
    if isinstance(old, str) and isinstance(new, str):  # A referee's name has the test server's port.
        return old.partition("@http")[0] == new.partition("@http")[0]
    return old == new


def record(folder):
    if ARCHIVE.exists():
        with opened(unpacked(folder / "old")) as context:
            if silent := [name for name, spec in stages().items() if compare(context, spec)]:
                sys.exit(f"Raise the version of {', '.join(silent)} first: the rows have changed.")
    home = folder / "new"
    _add_encounter(write_scenes(home / "scenes", SEEDS))
    (home / "motionatlas.toml").write_text(SETTINGS)
    with opened(home) as context:
        for spec in stages().values():
            context.build(spec(context))
    for name in ("locks", "cache", "replies"):
        shutil.rmtree(home / name, ignore_errors=True)
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(home, ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
