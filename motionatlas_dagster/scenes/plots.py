"""The plots of the suite: what the actor does. Amounts are either zero or plain to see, never borderline."""

from collections.abc import Callable
from random import Random

from motionatlas_dagster.scenes.script import Step

PLOTS = (
    "travel", "still", "speed_up", "turn_back", "depth", "stop", "climb", "enter", "pass_behind", "slow_down",
    "hop", "pause", "diagonal", "leave", "still", "set_off", "corner", "cross", "bounce", "depth_sideways",
    "shuttle", "stop_twice", "travel",
)  # fmt: skip
"""Dealt out by seed, so that any 23 seeds in a row hold them all."""
FOLLOWED = frozenset({"travel", "speed_up", "slow_down", "stop", "pause", "set_off", "hop", "pass_behind"})
"""The plots that go one way only, so that a camera which follows the actor has one direction."""


def steps_for(plot: str, rng: Random, fps: int) -> tuple[Step, ...]:
    way, rise = rng.choice((-1, 1)), rng.choice((-1, 1))
    far, leg, tall = way * rng.uniform(0.3, 0.6), way * rng.uniform(0.22, 0.32), rise * rng.uniform(0.18, 0.28)
    growth = rng.uniform(1.7, 2.2) ** rng.choice((-1, 1))
    whole = round(rng.uniform(3, 4.2) * fps)
    half, third = round(rng.uniform(1.6, 2.1) * fps), round(rng.uniform(1.2, 1.5) * fps)
    plots: dict[str, Callable[[], list[Step]]] = {
        "still": lambda: [Step(whole)],
        "travel": lambda: [Step(whole, far)],
        "climb": lambda: [Step(whole, dy=tall)],
        "diagonal": lambda: [Step(whole, leg, tall)],
        "speed_up": lambda: [Step(whole, far, pace="faster")],
        "slow_down": lambda: [Step(whole, far, pace="slower")],
        "depth": lambda: [Step(whole, growth=growth)],
        "depth_sideways": lambda: [Step(whole, far, growth=growth)],
        "stop": lambda: [Step(half, far), Step(half)],
        "set_off": lambda: [Step(half), Step(half, far)],
        "pause": lambda: [Step(third, leg), Step(third), Step(third, leg)],
        "stop_twice": lambda: [Step(third, leg), Step(fps), Step(third, leg), Step(fps)],
        "turn_back": lambda: [Step(half, far), Step(half, -far)],
        "shuttle": lambda: [Step(third, leg), Step(third, -leg), Step(third, leg)],
        "corner": lambda: [Step(half, tall * way), Step(half, dy=tall)][:: rng.choice((-1, 1))],
        "hop": lambda: [Step(whole, far, hops=rng.randint(3, 4), hop_height=rng.uniform(0.08, 0.14))],
        "bounce": lambda: [Step(whole, hops=rng.randint(2, 3), hop_height=rng.uniform(0.16, 0.24))],
        "enter": lambda: [Step(whole, way * rng.uniform(0.65, 0.85))],
        "leave": lambda: [Step(whole, way * rng.uniform(0.65, 0.85))],
        "cross": lambda: [Step(whole + fps // 2, way * 1.5)],
        "pass_behind": lambda: [Step(whole, way * rng.uniform(0.6, 0.72))],
    }
    return tuple(plots[plot]())
