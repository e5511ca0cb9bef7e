"""What lasts through a span: which way the entity travels, how fast, and where it is in the picture."""

from functools import partial

from motionatlas_dagster.motion.span import Reading, Span, in_every_shot, in_one_shot, through_a_blur
from motionatlas_dagster.motion.trajectory import Trajectory
from motionatlas_dagster.motion.travel import depth, horizontal, picture, speed, vertical

_AXES: list[Reading] = [through_a_blur(each) for each in (horizontal.horizontal, vertical.vertical, depth.depth)]
READINGS: list[Reading] = [
    *_AXES,
    in_one_shot(speed.speed),
    in_every_shot(speed.pace),
    picture.picture_horizontal,
    picture.picture_vertical,
    partial(picture.place, attribute="start_place", which=0),
    partial(picture.place, attribute="end_place", which=-1),
]


def stays_in_place(trajectory: Trajectory) -> bool:
    """Through its whole track it is measured to go nowhere, on any axis."""
    span = Span(trajectory, int(trajectory.frames[0]), int(trajectory.frames[-1]) + 1)
    return all((fact := read(span)) and fact.value == "none" for read in _AXES)
