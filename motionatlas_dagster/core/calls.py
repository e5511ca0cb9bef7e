"""The record of which replies a piece of work used."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class UsedReply:
    """A model's reply that some work rests on. Its tokens, money and seconds are those of the run that paid for it."""

    key: str
    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    usd: float | None
    """None where the price is unknown."""
    seconds: float


@dataclass(frozen=True, slots=True)
class Call(UsedReply):
    cached: bool


_recording: ContextVar[list[Call] | None] = ContextVar("calls", default=None)


@contextmanager
def record_calls() -> Iterator[list[Call]]:
    """Collect the calls made in this context. An enclosing record gets them too."""
    calls: list[Call] = []
    token = _recording.set(calls)
    try:
        yield calls
    finally:
        _recording.reset(token)
        note(calls)


def record_apart(calls: list[Call]) -> None:
    """From here on, this context's calls go to `calls` alone."""
    _recording.set(calls)


def note(calls: Iterable[Call]) -> None:
    if (record := _recording.get()) is not None:
        record.extend(calls)
