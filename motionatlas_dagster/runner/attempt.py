"""One call of a stage's work, with whatever it raised turned into a status."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from motionatlas_dagster.core.calls import UsedReply, record_calls
from motionatlas_dagster.core.outages import is_outage
from motionatlas_dagster.errors import Deferred, InputError, MotionAtlasError, RunStopped
from motionatlas_dagster.store.manifest import CALLS, Status


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str = ""
    rows: list[Any] = field(default_factory=list)
    replies: list[UsedReply] = field(default_factory=list)
    seconds: float = 0


def attempt(work: Callable[[Any], Iterable[Any]], payload: object) -> Outcome:
    status: Status = "done"
    rows, reason, began = [], "", time.monotonic()
    with record_calls() as calls:
        try:
            rows = list(work(payload))
        except RunStopped:
            raise
        except InputError as error:
            status, reason = "failed" if is_outage(error) else "rejected", str(error)
        except Deferred:
            return Outcome("waiting", "queued for a batch")
        except MotionAtlasError as error:
            status, reason = "failed", str(error)
        except Exception as error:
            # Whatever one odd clip sets off, the others go on.
            logging.getLogger(__name__).debug("unexpected error", exc_info=True)
            status, reason = "failed", f"unexpected {type(error).__name__}: {error}"
    replies = {call.key: UsedReply(**{name: getattr(call, name) for name in CALLS.schema.names}) for call in calls}
    return Outcome(status, reason, rows, [replies[key] for key in sorted(replies)], time.monotonic() - began)
