"""From pictures and detections to tracks."""

import numpy as np
import pytest

from motionatlas_dagster.media.arrays import ArrayClip
from motionatlas_dagster.tracking.detections import detections_in
from motionatlas_dagster.tracking.finding import find_tracks
from motionatlas_dagster.tracking.release import Lost
from motionatlas_dagster.tracking.settings import DetectSettings
from motionatlas_dagster.tracking.shots import cuts_in
from tests.tracking.bare import FPS, SIZE, along, darting, error_of, scene


def finds_in(pictures, blind=(), **given):
    clip, settings = ArrayClip.of(pictures, FPS), DetectSettings(max_pixels=SIZE[0] * SIZE[1], **given)
    span = 0, clip.frame_count
    seen = {frame: found for frame, found in detections_in(clip, [span], settings) if frame not in blind}
    return find_tracks(clip, span, seen, settings)


def found_in(pictures, blind=(), **given):
    return finds_in(pictures, blind, **given).found


@pytest.mark.parametrize("pan", [0, 5])
def test_two_that_cross_keep_their_tracks_in_every_frame(detector, pan):
    things = [along("dog", 10, 50, 8, 25), along("cat", 210, 58, -8, 25)]
    found = found_in(scene(0, 25, things, pan))
    assert [(each.label, each.track.frames) for each in found] == [(kind, list(range(25))) for kind, _ in things]
    assert all(error_of(each.track, corners) < 6 for each, (_, corners) in zip(found, things, strict=True))


def test_twins_that_meet_and_part_unseen_are_cut_and_not_guessed(detector):
    """They may have passed each other or turned back."""
    left = {n: (40 + 6 * min(n, 12, 32 - n), 60) for n in range(33)}
    things = [("dog", left), ("dog", {n: (224 - x, y) for n, (x, y) in left.items()})]
    found = found_in(scene(1, 33, things))
    assert found and not any(each.track.span[0] < 8 and each.track.span[1] > 24 for each in found)


def test_flow_carries_a_thing_round_a_bend_that_the_detector_misses(detector):
    corners = {n: (20 + 7 * n, round(30 + 50 * np.sin(np.pi * n / 24))) for n in range(25)}
    (found,) = found_in(scene(2, 25, [("dog", corners)]), blind=(8, 12, 16), movers=False)
    assert found.track.span == (0, 25) and error_of(found.track, corners) < 3


@pytest.mark.parametrize("pan", [0, 4])
def test_a_mover_of_no_class_is_found_and_its_still_twin_is_not(detector, pan):
    things = [along("unknown", 20, 30, 5 - pan, 25), along("unknown", 200, 100, -pan, 25)]
    (found,) = found_in(scene(3, 25, things, pan))
    assert (found.label, found.detected_as) == ("", "") and len(found.track.frames) > 20
    assert error_of(found.track, things[0][1]) < 5
    assert not found_in(scene(3, 25, things, pan), movers=False)


def test_a_flicker_is_dropped_and_labels_keep_only_their_class(detector):
    things = [along("dog", 10, 10, 5, 25), along("cat", 10, 60, 5, 25), along("dog", 200, 110, 0, 5, since=8)]
    things.append(along("unknown", 10, 110, 4, 25))
    assert sorted(each.label for each in found_in(scene(4, 25, things))) == ["", "cat", "dog"]
    assert [each.label for each in found_in(scene(4, 25, things), labels=" Cat,")] == ["cat"]


def test_cuts_are_exact_and_a_pan_a_flash_or_repeated_frames_are_none():
    first, second, third = (
        list(scene(seed, 12, [along("dog", 9, 9, 6, 12)], pan)) for seed, pan in enumerate((0, 20, 3))
    )
    first[5] = np.clip(first[5].astype(int) + 90, 0, 255).astype(np.uint8)
    joined = [*first, *(picture for picture in second for _ in range(2)), *third]
    for pictures in (joined, [np.pad(each, ((0, 0), (60, 60), (0, 0))) for each in joined]):
        clip = ArrayClip.of(pictures, FPS)
        assert cuts_in(clip, (0, 48)) == [12, 36]
        assert (cuts_in(clip, (0, 12)), cuts_in(clip, (12, 48))) == ([], [12, 36])


def test_what_is_detected_but_cannot_be_followed_is_told_and_a_flicker_is_not(detector):
    things = [darting("dog", 25), along("cat", 10, 115, 6, 25), along("cat", 200, 5, -6, 5, since=8)]
    finds = finds_in(scene(5, 25, things))
    assert [each.label for each in finds.found] == ["cat"]
    assert finds.lost == [Lost("dog", 0, 24)]
    assert not finds_in(scene(5, 25, things), labels="cat").lost
    again = finds_in(scene(5, 25, things), fps=FPS)
    assert "dog" in [each.label for each in again.found] and not again.lost


def test_one_that_was_followed_and_dropped_for_hardly_moving_is_not_lost(detector):
    assert finds_in(scene(5, 65, [along("dog", 50, 50, 0.9, 18, since=8)])) == ([], [])
