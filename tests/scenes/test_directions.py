import pytest

from benchmarks.directions import mark
from motionatlas_dagster.scenes.truth import truth_of
from tests.scenes.test_truth import Step, scene

RIGHT = truth_of(scene(Step(30, 0.5)))
THERE_AND_BACK = truth_of(scene(Step(20, 0.4), Step(20, -0.4)))
RISES_RIGHT = truth_of(scene(Step(30, 0.4, -0.2)))


@pytest.mark.parametrize(
    ("truth", "text", "expected"),
    [
        (RIGHT, "It starts on the left and moves to the right, slowing down. The camera pans to the left.", "right"),
        (RIGHT, "The ball is rolling down the road from left to right, to the left of a tree.", "right"),
        (RIGHT, "The ball moves to the right. It is moving away from the camera.", "wrong"),
        (RIGHT, "The ball is moving leftward.", "wrong"),
        (RIGHT, "The ball ends up on the right. Then the camera moves to the right.", "unstated"),
        (RIGHT, "", "unstated"),
        (THERE_AND_BACK, "It moves to the right. Then it moves to the left.", "right"),
        (THERE_AND_BACK, "It moves to the left. Then it moves to the right.", "wrong"),
        (THERE_AND_BACK, "It moves to the left.", "unstated"),
        (RISES_RIGHT, "It moves up and to the right.", "right"),
        (RISES_RIGHT, "It moves to the right.", "unstated"),
        (RISES_RIGHT, "It is falling towards the right.", "wrong"),
    ],
)
def test_a_narrative_is_right_only_with_every_scripted_direction_and_no_other(truth, text, expected):
    assert mark(text, truth) == expected
