"""Falling, crouching, standing up, leaning and bending over."""

from dataclasses import replace

import numpy as np

from motionatlas_dagster.facts import Fact
from motionatlas_dagster.motion.parts.body import RATE, USUAL, Body, median
from motionatlas_dagster.motion.parts.changes import Bout, bouts, part_moment, there_and_back
from motionatlas_dagster.motion.trajectory import Floats

STANDING, CROUCHED = 0.14, 0.3
"""How far the hips have sunk towards the feet, in leg lengths."""
UPRIGHT, LEANING, BENT_OVER = 0.05, 0.15, 0.62
"""Of `lean`: 18, 32 and 68 degrees."""
LYING = 0.48
"""The height of the shoulders over the feet, as a share of standing."""
FALL_SECONDS = 1.6


def sunk(body: Body) -> Floats:
    """By the leg that reaches further down."""
    return np.asarray(1 - np.fmax(*(body.drops(leg).mean(axis=0) for leg in ("left_leg", "right_leg"))))


def lean(body: Body) -> Floats:
    """One less the cosine of the trunk's angle. Towards the camera it only looks shorter, which is less sure."""
    return np.asarray(np.maximum(1 - np.cos(np.radians(body.tilt)), 0.62 * (0.92 - body.trunk.imag)))


def moments(body: Body) -> list[Fact]:
    low, leaning = sunk(body), lean(body)
    found: list[Fact] = []
    lying, crouching = np.zeros((2, len(low)), bool)
    tall = 0.63 * (1 - low) + 0.37 * body.trunk.imag
    shins = np.fmax(body.drops("left_leg")[1], body.drops("right_leg")[1])
    for bout in bouts(-tall, -0.8, -LYING, 0.3):
        if median(body.trunk.imag[bout.rows]) > 0.65 or not median(shins[bout.rows]) < 0.6:
            continue  # Sitting on the ground, or bent double on its feet.
        lying[bout.whole[0] : bout.whole[1] + 1] = True
        if np.nanmin(tall[bout.rows]) > -0.55:  # Not upside down.
            if bout.rise and np.ptp(bout.rise) <= FALL_SECONDS * RATE and _hips_do_it(body, bout.rise):
                found.append(part_moment(body, "falls", "torso", bout.rise, bout.margin))
            found += _stands_up(body, bout)
    for bout in bouts(low, STANDING, CROUCHED):
        if not lying[bout.rows].any():
            if bout.rise and _hips_do_it(body, bout.rise):
                found.append(part_moment(body, "crouches", "legs", bout.rise, bout.margin))
            found += _stands_up(body, bout)
            crouching[bout.rows] = True
    one_leg_up = np.abs(body.drops("left_leg") - body.drops("right_leg")).mean(axis=0) > 0.5
    for bout in bouts(leaning, UPRIGHT, LEANING, 0.2):
        if lying[bout.rows].any() or np.nanmax(body.tilt[bout.rows]) > 135 or median(low[bout.rows]) > 0.6:
            continue
        bout = replace(bout, margin=1 + 2 * (bout.margin - 1))
        if np.nanmax(1 - np.cos(np.radians(body.tilt[bout.rows]))) >= BENT_OVER and not one_leg_up[bout.rows].any():
            found += there_and_back(body, bout, "torso", "bends", "straightens")
        elif not crouching[bout.rows].any():
            found += there_and_back(body, bout, "torso", "leans", "straightens")
    return found


def _stands_up(body: Body, bout: Bout) -> list[Fact]:
    """Not where the legs stretch for a jump."""
    if not (bout.fall and _hips_do_it(body, bout.fall)):
        return []
    top = bout.fall[1]
    feet = _lower_foot(body)[bout.fall[0] : top + RATE // 3]
    takes_off = feet[0] - np.fmin.reduce(feet) > 0.2 * sum(USUAL["leg"]) * body.scale[top]
    return [] if takes_off else [part_moment(body, "stands_up", "legs", bout.fall, bout.margin)]


def _lower_foot(body: Body) -> Floats:
    return np.asarray(np.fmax(*(body.joints[leg][:, 2].imag for leg in ("left_leg", "right_leg"))))


def _hips_do_it(body: Body, rows: tuple[int, int]) -> bool:
    """Legs that are drawn up in the air fold as a crouch does, but there the feet move and not the hips."""
    hips, feet = (np.diff(each[list(rows)]).item() for each in (body.middle("leg", 0).imag, _lower_foot(body)))
    least = 0.12 * sum(USUAL["leg"]) * body.scale[rows[0]]
    return bool(abs(hips) > least and hips * (hips - feet) > 0.5 * (hips - feet) ** 2)
