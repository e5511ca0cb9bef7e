"""Partition keys for things that are named by a path or a URL. A key, once given, stands for one thing for good."""

import json
import re
from collections.abc import Collection
from typing import Any

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import is_key


def claim(workspace: Workspace, kind: str, wish: str, record: list[Any], taken: Collection[str]) -> str:
    """`wish` as a slug, with a hash after it where that already stands for something else."""
    slug = re.sub(r"[^A-Za-z0-9_.]+|\.{2,}", "-", wish).strip("-._")[:60] or kind
    unique = f"{slug}-{digest(record)[:8]}"
    with workspace.lock("names"):
        # Looked up by the lower case, since some disks do not tell the cases apart.
        held = _read(workspace, kind, slug)
        is_free = held is None and _read(workspace, kind, unique) is None and slug not in taken
        key = slug if is_free or held == [slug, record] else unique
        if _read(workspace, kind, key) is None:
            workspace.store.write(_place(kind, key), json.dumps([key, record]).encode())
    return key


def look_up(workspace: Workspace, kind: str, key: str) -> list[Any] | None:
    held = _read(workspace, kind, key) if is_key(key) else None
    return held[1] if held and held[0] == key else None


def _read(workspace: Workspace, kind: str, key: str) -> list[Any] | None:
    try:
        return json.loads(workspace.store.read(_place(kind, key)))
    except FileNotFoundError:
        return None


def _place(kind: str, key: str) -> str:
    return f"names/{kind}/{key.lower()}.json"
