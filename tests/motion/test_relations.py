"""Relations between boxes seen through a pinhole camera. Places are metres."""

from dataclasses import replace

import numpy as np
import pytest

from motionatlas_dagster.facts.relation import Relation, ruling_out
from motionatlas_dagster.motion.relations import Party, examine
from motionatlas_dagster.motion.relations.ground import stand_on_ground
from motionatlas_dagster.motion.relations.neighbours import PARTNERS, near_on_the_ground
from motionatlas_dagster.motion.relations.sightings import shots_with
from tests.motion.pinhole import Walk, through


def party(name, eye=1.6, sway=0.0, **walk):
    """`sway` pans and tilts the camera to and fro."""
    walk = Walk(eye=eye, seconds=6, jitter=0.5, **walk)
    seen = walk.trajectory()
    ahead = walk.ahead(seen.times) if callable(walk.ahead) else walk.ahead
    down = np.mean(walk.lens * eye / ahead - seen.boxes[:, 3]) - walk.lens * eye / 14
    moved = sway * (np.sin(seen.times) + 0.5j * np.sin(1.7 * seen.times))
    boxes = seen.boxes + np.tile(np.column_stack([moved.real, moved.imag + down]), 2)
    return Party(name, "person", replace(seen, boxes=boxes, shift=np.diff(moved, prepend=0), extent=np.full(2, 4.0)))


def found(first, second, **camera):
    both = examine([party("a", **first, **camera), party("b", **second, **camera)])
    return {(each.actor_id, each.relation) for each in both if not each.ruled_out and each.relation != "hides"}


def walk(start, end, until=6):
    return through((0, start), (until, end))


GOES_BY = {("a", "approaches"), ("a", "passes"), ("a", "moves_away")}
PLOTS = {
    "meeting": (
        {"right": walk(-4, -0.5, 3)},
        {"right": walk(4, 0.5, 3)},
        {(who, what) for who in "ab" for what in ("approaches", "meets")},
    ),
    "visit": ({"right": walk(-4, -0.9, 3)}, {}, {("a", "approaches"), ("a", "meets"), ("b", "meets")}),
    "leaving": ({"right": through((2, 0.9), (6, 5))}, {}, {("a", "moves_away")}),
    "walking by": ({"right": walk(-4, 4)}, {"ahead": 11.0}, GOES_BY),
    "following": ({"right": walk(-5, 2)}, {"right": walk(-2.5, 4.5)}, {("a", "follows")}),
    "side by side": (
        {"right": walk(-4, 4)},
        {"right": walk(-4, 4), "ahead": 10.9},
        {("a", "moves_with"), ("b", "moves_with")},
    ),
    "standing": ({"right": 1.0}, {}, set()),
    "lined up far apart": ({"right": walk(-4, 0, 3)}, {"right": walk(4, 0.3, 3), "ahead": 19.0}, set()),
}


@pytest.mark.parametrize("camera", [{}, {"eye": 6.0}, {"sway": 0.08}], ids=["eye level", "raised", "swaying"])
@pytest.mark.parametrize("plot", PLOTS)
def test_each_plot_gives_its_relations_whatever_the_camera_does(plot, camera):
    first, second, expected = PLOTS[plot]
    # Where neither changes its distance, nothing shows how high the camera is, so a gap in depth stays in doubt.
    in_doubt = {"passes", "moves_with"} if "eye" in camera else set()
    assert expected >= found(first, second, **camera) >= {each for each in expected if each[1] not in in_doubt}


@pytest.mark.parametrize("covered", [0.3, 0.6])
@pytest.mark.parametrize("since", [2, 3])
def test_one_who_stands_does_not_travel_when_a_passer_by_covers_their_legs(covered, since):
    """A detector boxes only what it sees."""
    standing = party("b")
    times, boxes = standing.trajectory.times, standing.trajectory.boxes.copy()
    rows = (times > since) & (times < since + 1)
    boxes[rows, 3] -= covered * (boxes[rows, 3] - boxes[rows, 1])
    standing = replace(standing, trajectory=replace(standing.trajectory, boxes=boxes))
    stated = examine([party("a", right=walk(-4, 4), ahead=9.0), standing])
    assert {each.actor_id for each in stated if not each.ruled_out} == {"a"}


def test_the_faster_one_overtakes():
    stated = found({"right": walk(-7, 7)}, {"right": walk(-3, 3), "ahead": 10.9}, eye=4.0)
    assert ("a", "overtakes") in stated
    assert not stated & {("b", "overtakes"), ("a", "passes"), ("a", "moves_with")}


@pytest.mark.parametrize("seed", range(12))
def test_two_who_overlap_at_different_depths_never_meet(seed):
    rng = np.random.default_rng(seed)
    near, height, camera = (
        rng.uniform(7, 14),
        rng.uniform(1.3, 1.9),
        {"eye": rng.uniform(1.2, 6), "lens": rng.uniform(0.8, 1.6)},
    )
    far = {"right": walk(3, 0.2, 3), "ahead": near + rng.uniform(3.2, 8), "height": height}
    assert ("a", "meets") not in found({"right": walk(-3, 0, 3), "ahead": near}, far, **camera)


def test_nothing_is_stated_across_a_cut():
    first = {"right": lambda times: np.where(times < 3, -5, -0.9), "cuts": (3,)}
    assert found(first, {"cuts": (3,)}) == set()


def test_the_nearer_one_hides_the_one_that_loses_its_area():
    front, back = party("a", right=walk(-3, 3), width=1.5), party("b", ahead=15.0)
    areas = back.trajectory.areas * np.where(np.abs(back.trajectory.times - 3) < 0.4, 0.1, 1)
    both = examine([front, replace(back, trajectory=replace(back.trajectory, areas=areas))])
    (hiding,) = (each for each in both if each.relation == "hides" and not each.ruled_out)
    assert (hiding.actor_id, round(hiding.start_time), round(hiding.end_time)) == ("a", 3, 3)


@pytest.mark.parametrize(
    ("behind", "hidden"), [({"ahead": 10.9}, True), ({"lift": 0.8, "width": 0.2, "height": 0.2}, False)]
)
def test_a_box_within_a_box_is_hidden_only_if_it_is_of_the_same_kind(behind, hidden):
    both = [party("a", 4.0, right=walk(-1, 1), width=0.7), party("b", 4.0, **behind)]
    if not hidden:  # A ball, held in front.
        both[1] = replace(
            both[1], trajectory=replace(both[1].trajectory, boxes=both[1].trajectory.boxes - (0, 0.09, 0, 0.09))
        )
    boxed = [replace(each, trajectory=replace(each.trajectory, areas=each.trajectory.areas / 0.6)) for each in both]
    assert any(each.relation == "hides" for each in examine(boxed)) == hidden


def test_the_tracks_rule_out_a_swap_a_reversal_and_a_touch_but_not_what_they_are_silent_on():
    known = examine([party("a", right=walk(-4.5, -0.6, 3.5)), party("b")])

    def reason(actor, relation, start, end):
        denied = ruling_out(Relation(actor, "ab".replace(actor, ""), relation, start, end), known)
        return denied and denied.ruled_out

    assert reason("b", "approaches", 0, 6) == "swapped"
    assert reason("a", "moves_away", 0, 3) == "opposite"
    assert reason("b", "touches", 0, 2) == "apart"
    assert [reason("a", "approaches", 0, 6), reason("a", "touches", 0, 6), reason("b", "follows", 0, 6)] == [None] * 3


def test_a_crowd_has_only_a_few_pairs_a_head():
    rng = np.random.default_rng(0)
    crowd = [party(str(n), 6.0, right=walk(*rng.uniform(-3, 3, 2)), ahead=rng.uniform(12, 16)) for n in range(40)]
    (shot,) = shots_with(crowd)
    assert 40 < len(near_on_the_ground(stand_on_ground(shot))) <= 40 * (PARTNERS + 2)
