import json

import numpy as np
import pytest

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.scenes.film import play
from motionatlas_dagster.scenes.script import Camera, Look, Pillar, Script, Step
from motionatlas_dagster.scenes.suite import read_truth, script_for, write_scenes
from motionatlas_dagster.scenes.truth import truth_of


def scene(step, start=(0.0, 0.1), **more):
    return Script(0, "suite", "test", (320, 180), 10, Look("red", "box", 0.06), (step,), start, **more)


def test_the_same_seeds_give_the_same_bytes(tmp_path):
    for name in "ab":
        write_scenes(tmp_path / name, [9, 12])
    files = [path.relative_to(tmp_path / "a") for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert len(files) == 4
    assert all((tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes() for file in files)


@pytest.mark.parametrize("style", ["suite", "simple"])
def test_records_clip_and_truth_belong_together(tmp_path, style):
    records = write_scenes(tmp_path, [7], style)
    record, script = json.loads(records.read_text()), script_for(7, style)
    clip = open_clip(tmp_path / record["video"])
    assert (clip.size, clip.frame_count, round(clip.fps)) == (script.size, script.frame_count, script.fps)
    assert record["annotation"]["frames"][-1]["frame_idx"] < clip.frame_count
    assert read_truth(records) == {record["id"]: truth_of(script)}


def test_the_mask_lies_on_the_actor_and_where_the_script_says():
    script = scene(Step(6, 0.3, -0.1, growth=1.5), (-0.2, 0.1), camera=Camera(dx=0.1, zoom=1.3))
    for (picture, mask), (x, y, half, _) in zip(play(script), script.seen * 320, strict=True):
        rows, columns = np.nonzero(mask)
        assert (columns.mean(), rows.mean()) == pytest.approx((159.5 + x, 89.5 + y), abs=0.5)
        assert np.ptp(columns) + 1 == pytest.approx(2 * half, abs=2)
        red, green, _ = picture[mask].mean(axis=0)
        assert red > 2 * green


def test_when_the_camera_turns_right_the_scenery_slides_left():
    script = scene(Step(2), camera=Camera(dx=0.1), backdrop="gravel")
    (before, _), (after, _) = play(script)
    assert np.abs(before[:40, 32:].astype(int) - after[:40, :-32]).mean() < 1
    assert np.abs(before[:40].astype(int) - after[:40]).mean() > 5


def test_the_actor_is_unseen_exactly_while_the_truth_says_hidden_or_gone():
    script = scene(Step(30, 1.0), (-0.3, 0.1), pillar=Pillar(0, 0.11))
    unseen = [not mask.any() for _, mask in play(script)]
    assert unseen == [script.covered[frame] > 0.999 or frame >= script.in_view[1] for frame in range(30)]
    assert truth_of(script).whole.scripted.items() >= {"hidden": "yes", "leaves": "right"}.items()


def test_a_folder_without_truth_is_named(tmp_path):
    with pytest.raises(InputError, match=r"truth\.json"):
        read_truth(tmp_path)
