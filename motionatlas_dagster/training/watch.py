"""Which checkpoints in the workspace's folder are ready to be scored."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from motionatlas_dagster.bench import names
from motionatlas_dagster.bench.contestants import NARRATIVES_KEY
from motionatlas_dagster.models.local_files import content_hash, lacking
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import is_key


@dataclass
class Survey:
    ready: dict[str, str] = field(default_factory=dict)
    """Each one's content hash."""
    waiting: dict[str, str] = field(default_factory=dict)
    """Why each of the others is not ready."""


def checkpoints_folder(workspace: Workspace) -> Path:
    return workspace.checkpoints.folder


def survey(workspace: Workspace) -> Survey:
    found, settle = Survey(), workspace.settings().checkpoints.settle_seconds
    for folder in map(checkpoints_folder(workspace).joinpath, workspace.checkpoints.names()):
        try:
            if reason := _unfit(workspace, folder.name) or _unsettled(workspace, folder, settle) or lacking(folder):
                found.waiting[folder.name] = reason
            else:
                found.ready[folder.name] = content_hash(folder)
        except OSError as error:
            found.waiting[folder.name] = f"cannot be read: {error.strerror}"
    return found


def _unfit(workspace: Workspace, name: str) -> str | None:
    if not is_key(name):
        return "rename it with only letters, digits, '_', '-' and '.'"
    if name == NARRATIVES_KEY or names.look_up(workspace, "checkpoints", name):
        return "rename it: that name already stands for something else that was scored"
    return None


def _unsettled(workspace: Workspace, folder: Path, seconds: float) -> str | None:
    """Whole files may yet be joined by others, or be shards of the old weights. A copy keeps mtime, not ctime."""
    if not workspace.checkpoints.pull(folder.name, seconds):
        return "it is still being written"
    newest = max(path.stat().st_ctime for path in (folder, *folder.iterdir()))
    return "it is still being written" if time.time() - newest < seconds else None
