"""Dagster's own storage, kept inside the workspace."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_shared.yaml_utils import load_yaml_from_path
from filelock import Timeout
from sqlalchemy.exc import OperationalError

from motionatlas_dagster.errors import RunStopped
from motionatlas_dagster.store.blobs import write_atomically
from motionatlas_dagster.workspace import Workspace

UNDER_WAY = dg.RunsFilter(
    statuses=[dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
)
LOCK_TAG = "motionatlas/lock"
"""Names the lock that a command-line run holds for as long as its process lives."""

# Capturing a run's output would take the terminal from the progress bars. A run uses every core, so two are plenty.
CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
concurrency:
  runs:
    max_concurrent_runs: 2
python_logs:
  python_log_level: INFO
run_monitoring:
  enabled: true
"""


def instance_folder(workspace: Workspace) -> Path:
    """DAGSTER_HOME for this workspace. Its dagster.yaml is written once, and is then the user's to change."""
    folder = workspace.home / "dagster"
    if not (folder / "dagster.yaml").exists():
        write_atomically(folder / "dagster.yaml", CONFIG.encode())
    return folder


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    # Two processes that both create the SQLite tables collide.
    with workspace.lock("instance"):
        folder = instance_folder(workspace)
        # Dagster takes the file's path for a pattern, and silently finds nothing in a folder called "run [1]".
        config: Any = load_yaml_from_path(str(folder / "dagster.yaml"))
        return dg.DagsterInstance.local_temp(str(folder), overrides=config)


@contextmanager
def keeping_records(workspace: Workspace) -> Iterator[None]:
    """On a full disk, Dagster's own database is often the first thing that cannot be written."""
    try:
        yield
    except (OperationalError, sqlite3.OperationalError, OSError) as error:
        cause = getattr(error, "orig", error)
        raise RunStopped(
            f"{workspace.home / 'dagster'}: cannot keep the run's record ({cause}). Is the disk full? "
            "What was stored before is intact."
        ) from error


def close_killed_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """A run that was killed outright stays "started", and would hold a place in the UI's queue for good."""
    for started in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if token := started.tags.get(LOCK_TAG):
            try:
                with workspace.lock(token).acquire(timeout=0):
                    if not (instance.get_run_by_id(started.run_id) or started).is_finished:
                        instance.report_run_failed(started, "Its process was killed.")
            except Timeout:
                continue
