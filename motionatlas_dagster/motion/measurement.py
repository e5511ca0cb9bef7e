"""What a measurement is, and how evidence becomes confidence."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    attribute: str
    value: str
    confidence: float
    """From 0.5, where the evidence just suffices, towards 1. It ranks measurements and is not a probability."""
    amount: float | None = None


def if_clear(attribute: str, value: str, margin: float, amount: float | None = None) -> Measurement | None:
    """`margin` is the evidence as a multiple of the least that would do."""
    if not margin >= 1:
        return None
    confidence = round(1 - 0.5 / min(float(margin), 50), 3)
    return Measurement(attribute, value, confidence, None if amount is None else round(float(amount), 4))


def under(limit: float, value: float) -> float:
    """The margin by which `value` stays under `limit`."""
    return float(limit / max(value, 1e-9))
