import numpy as np
import pytest
from pycocotools import mask as coco

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media import rle
from motionatlas_dagster.media.track import Region, Track


def random_masks(count=150):
    chance = np.random.default_rng(0)
    yield from (np.ones((5, 7), bool), np.ones((1, 1), bool), np.eye(6, dtype=bool), np.ones((900, 1400), bool))
    for _ in range(count):
        coarse = chance.random(chance.integers(1, 9, 2)) < chance.random()
        mask = np.kron(coarse, np.ones(chance.integers(1, 30, 2), bool))
        if mask.any():
            yield mask


def test_runs_areas_and_masks_agree_with_pycocotools():
    for mask in random_masks():
        height, width = mask.shape
        theirs = coco.encode(np.asfortranarray(mask, np.uint8))
        counts = theirs["counts"].decode()
        runs = rle.parse_counts(counts)
        assert np.array_equal(np.repeat(np.arange(len(runs)) % 2, runs), mask.T.ravel())
        region = Region.from_rle(counts, (width, height))
        assert region == Region.from_mask(mask) == Region.from_rle(runs.tolist(), (width, height))
        assert region.area == coco.area(theirs)
        assert np.array_equal(Track((width, height), {0: region}).mask(0, (width, height)), mask)


def test_the_box_of_one_piece_agrees_with_pycocotools():
    chance = np.random.default_rng(1)
    ys, xs = np.mgrid[:40, :60]
    for _ in range(100):
        mask = np.hypot(xs - chance.uniform(0, 60), ys - chance.uniform(0, 40)) < chance.uniform(2, 50)
        x, y, width, height = coco.toBbox(coco.encode(np.asfortranarray(mask, np.uint8)))
        assert Region.from_mask(mask).box == (x, y, x + width, y + height)


def test_a_scaled_window_of_a_mask_is_the_scaled_crop():
    for mask in random_masks(30):
        height, width = mask.shape
        track = Track((width, height), {0: Region.from_mask(mask)})
        left, top = width // 3, height // 4
        scaled = track.mask(0, (3 * (width - left), 2 * (height - top)), (left, top, width, height))
        assert np.array_equal(scaled, np.kron(mask[top:, left:], np.ones((2, 3), bool)))


@pytest.mark.parametrize("speck", [(2, 2), (45, 95), (95, 45)])
def test_a_stray_speck_does_not_move_the_box(speck):
    mask = np.zeros((100, 100), bool)
    mask[30:60, 30:70] = mask[speck] = True
    assert Region.from_mask(mask).box == (30, 30, 70, 60)


def test_both_parts_of_a_mask_split_by_a_post_stay_in_the_box():
    mask = np.zeros((100, 100), bool)
    mask[30:60, 10:50] = mask[30:60, 60:68] = True
    assert Region.from_mask(mask).box == (10, 30, 68, 60)


def test_every_truncation_of_an_rle_is_refused():
    counts = rle.encode(np.random.default_rng(2).random((12, 9)) < 0.3)
    for length in range(len(counts)):
        with pytest.raises(InputError, match="broken RLE"):
            Region.from_rle(counts[:length], (9, 12))


@pytest.mark.parametrize("counts", ["é5", " 5", [5, -1, 8], [3, 3], [], [5.5, 7], ["a"], [[6, 6]], [2**70], None])
def test_foreign_counts_are_refused(counts):
    with pytest.raises(InputError, match="broken RLE"):
        Region.from_rle(counts, (4, 3))


def test_empty_regions_are_none():
    assert Region.from_mask(np.zeros((4, 4))) is None
    assert Region.from_xyxy([20, 0, 30, 5], (10, 10)) is None


def test_a_box_is_clipped_to_the_picture():
    assert Region.from_xyxy([-5, 2, 4, 30], (20, 10)) == Region((0, 2, 4, 10), 32)


@pytest.mark.parametrize("box", [[5, 0, 1, 4], [0, 0, float("nan"), 4], [1, 2, 3]])
def test_a_malformed_box_is_refused(box):
    with pytest.raises(InputError, match="is not a box"):
        Region.from_xyxy(box, (10, 10))


def test_a_track_keeps_absences_and_survives_json():
    annotated = {7: Region.from_mask(np.eye(4)), 2: Region.from_xyxy([0, 1, 2.5, 3], (4, 4)), 4: None}
    track = Track.from_annotated((4, 4), annotated)
    assert (track.frames, track.span, track.absent, track.frames_between(2, 7)) == ([2, 7], (2, 8), {4}, [2])
    assert track.box(2, (8, 12)) == (0, 3, 5, 9)
    assert Track.from_json(track.to_json()) == track
