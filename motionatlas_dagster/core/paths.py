"""Paths as users type them, and names that several layers know."""

import os
from pathlib import Path

EXPORT_RECEIPT = ".motionatlas-export.json"
"""It lists what an export wrote, and so marks its folder."""


def typed_path(text: str | os.PathLike[str]) -> Path:
    """With ~ expanded. `Path.expanduser` raises on a name such as ~clip.mp4, which it takes for an unknown user's."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
