"""Checked captions of how one entity moves in a video. `caption` is the call for one clip."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from motionatlas_dagster.single.caption import Captioned, caption

__all__ = ["Captioned", "caption"]


def __getattr__(name: str) -> Any:
    # Every worker process and every command imports this package, so it loads nothing until asked.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from motionatlas_dagster.single import caption

    return getattr(caption, name)
