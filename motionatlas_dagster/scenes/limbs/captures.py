"""Captured human motion, read from the DeepMimic clips in PyBullet's data folder."""

import json
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from motionatlas_dagster.scenes.limbs.puppet import Floats, Puppet, turned

_COLUMNS = {"root": 4, "chest": 8, "neck": 12, "right_hip": 16, "right_knee": 20, "right_shoulder": 25}
_COLUMNS |= {"right_elbow": 29, "left_hip": 30, "left_knee": 34, "left_shoulder": 39, "left_elbow": 43}
"""Where each joint starts in a row: a quaternion as w, x, y, z, or a hinge's angle."""
STANDING = (("jump", 0.0), ("jump", 0.1), ("getup_facedown", 2.95), ("getup_facedown", 3.03), ("backflip", 0.0))
"""No clip is of standing alone, but people stand at these seconds of these."""


@cache
def _rows(name: str) -> Floats:
    text = (files("pybullet_data") / "data" / "motions" / f"humanoid3d_{name}.txt").read_text(encoding="utf-8")
    return np.array(json.loads(text)["Frames"])


def captured(name: str, times: Floats, speed: float = 1, start: float = 0) -> Puppet:
    """The clip from `start`, over and over."""
    rows = _rows(name)
    own = np.concatenate([[0], rows[:-1, 0].cumsum()])
    rounds, at = np.divmod(start + speed * times, own[-1] + 1e-9)
    at = at.clip(max=own[-1])
    place = np.column_stack([np.interp(at, own, each) for each in rows[:, 1:4].T])
    joints = {}
    for joint, column in _COLUMNS.items():
        if joint.endswith(("knee", "elbow")):
            joints[joint] = turned("z", np.degrees(np.interp(at, own, rows[:, column])))
        else:
            joints[joint] = Slerp(own, Rotation.from_quat(rows[:, column : column + 4], scalar_first=True))(
                at
            ).as_quat()
    return Puppet(times, place + np.outer(rounds, (rows[-1, 1:4] - rows[0, 1:4]) * (1, 0, 1)), joints)


def standing(times: Floats, rng: np.random.Generator) -> Puppet:
    """Sways from one captured stance to another."""
    knots = np.arange(times[0], times[-1] + 2, 1.5)
    stances = [
        captured(name, np.zeros(1), start=at) for name, at in (STANDING[n] for n in rng.integers(5, size=len(knots)))
    ]
    puppet = Puppet.at_rest(times)
    for joint in puppet.joints:
        turns = Rotation.from_quat(np.concatenate([each.joints[joint] for each in stances]))
        puppet.joints[joint] = Slerp(knots, turns)(times).as_quat()
    return puppet
