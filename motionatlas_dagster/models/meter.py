"""One model's count of calls, and what a call costs."""

import threading

from motionatlas_dagster.models.protocol import Reply, Request
from motionatlas_dagster.models.settings import Price
from motionatlas_dagster.models.tokens import most_input_tokens


class Meter:
    def __init__(self, name: str, price: Price | None, max_output_tokens: int) -> None:
        self.name = name
        self.price = price
        self.sent = 0
        self._max_output_tokens = max_output_tokens
        self._lock = threading.Lock()

    def count(self, calls: int) -> None:
        with self._lock:
            self.sent += calls

    def usd(self, reply: Reply, batch: bool) -> float | None:
        """None where the price is unknown, or the server did not say what it counted."""
        if self.price is None or (not reply.input_tokens and (self.price.input or self.price.output)):
            return None
        return self.price.of(reply, batch)

    def most_usd(self, request: Request, batch: bool = False) -> float:
        if self.price is None:
            return 0.0
        taken, given = most_input_tokens(request), self._max_output_tokens
        return max(self.price.of(Reply("", taken, given, 0, written), batch) for written in (0, taken))

    def billed_usd(self, usage: Reply, most: float, batch: bool = False) -> float:
        usd = self.usd(usage, batch)
        return most if usd is None else usd
