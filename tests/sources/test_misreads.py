"""Inputs that have a plausible wrong reading. Each is read rightly, or refused with its cause."""

import base64

import numpy as np
import pytest

from motionatlas_dagster.errors import InputError
from tests.sources.fixtures import frames, jsonl, lines, mask, numbered, palette, record, rle, save, video, xywh, xyxy
from tests.sources.test_box_layouts import mot
from tests.sources.test_tracker_outputs import centred, labels, shares


@pytest.fixture
def table(tmp_path):
    """Writes a table beside a video of 12 frames."""
    video(tmp_path / "a.mp4", 12)
    return lambda header, rows: save(tmp_path / "a.csv", (f"{header}\n" if header else "") + lines(rows))


def two_in_turn(first, second):
    return [[n, first, *xywh(n)] if n < 6 else [n, second, *xywh(n, 1)] for n in range(12)]


IN_TURN = [list(range(6)), list(range(6, 12))]


@pytest.mark.parametrize("heading", ["tracker_id", "Tracking ID", "obj_id", "person_id", "tid"])
def test_usual_names_of_a_track_id(table, read, heading):
    assert list(read(table(f"frame,{heading},x,y,w,h", two_in_turn(7, 8))).frames.values()) == IN_TURN


def test_a_row_number_called_id_is_not_the_track(table, read):
    rows = [[n, *row] for n, row in enumerate(two_in_turn(7, 8))]
    assert list(read(table("id,frame,tracker_id,x,y,w,h", rows)).frames.values()) == IN_TURN
    assert "`fish_id`" in read(table("id,frame,fish_id,x,y,w,h", rows)).problems["a.mp4"]


@pytest.mark.parametrize("heading", ["fish_id", "who", "label"])
def test_an_unknown_column_that_tells_things_apart_is_asked_about(table, read, heading):
    file = table(f"frame,{heading},x,y,w,h", two_in_turn("ann", "bob"))
    assert f"track={heading}" in read(file).problems["a.mp4"]
    assert list(read(file, columns=f"track={heading}").frames.values()) == IN_TURN
    assert list(read(file, columns="track=").frames.values()) == [list(range(12))]


def test_a_label_that_tells_things_apart_is_asked_about_in_the_first_column_too(table, read):
    rows = [[who, frame, *box] for frame, who, *box in two_in_turn("ann", "bob")]
    assert "track=label" in read(table("label,frame,x,y,w,h", rows)).problems["a.mp4"]


def test_a_row_that_ends_before_its_track_id_costs_no_track(table, read):
    found = read(table("frame,track,x,y,w,h", [*two_in_turn(1, 2), [11]]))
    assert list(found.frames.values()) == IN_TURN
    assert "has no track id" in found.problems["a.mp4, line 14"]


@pytest.mark.parametrize("folder", ["img1", "Images", "JPEGImages"])
def test_a_sequence_is_not_named_after_its_folder_of_frames(tmp_path, read, folder):
    for name in ("cat", "dog"):
        frames(tmp_path / name / folder, numbered(4, first=1))
        save(tmp_path / f"{name}.txt", lines([n + 1, 7, *xywh(n), 1, -1, -1, -1] for n in range(4)))
    assert list(read(tmp_path).entities) == ["cat:7", "dog:7"]


def test_a_column_that_changes_along_one_track_is_only_ignored(table, read):
    rows = [[n, "walks" if n < 6 else "runs", n / 20, *xywh(n)] for n in range(12)]
    assert read(table("frame,action,score,x,y,w,h", rows)).frames == {"a.mp4:1": list(range(12))}


@pytest.mark.parametrize(
    ("headings", "cells", "label"),
    [
        ("class,name", [0, "person"], "person"),
        ("class_id,name", [0, "person"], "person"),
        ("class,class_name", [0, "person"], "person"),
        ("class,note", [0.0, "person"], ""),
        ("label,name", ["cat", "Tom"], "cat"),
        ("label,note", ["nan", ""], ""),
    ],
)
def test_a_class_number_is_no_label(table, read, headings, cells, label):
    assert labels(read(table(f"frame,x,y,w,h,{headings}", [[0, *xywh(0), *cells]]))) == {"a.mp4:1": label}


@pytest.mark.parametrize(
    ("header", "box", "options"),
    [
        ("frame,x0,y0,x1,y1,w,h", lambda n: [*xyxy(n), 10, 14], {}),
        ("frame,xmin,ymin,xmax,ymax,width,height", lambda n: [*xyxy(n), 96, 48], {}),
        ("frame,x_center,y_center,width,height", centred, {}),
        ("frame,x1,y1,x2,y2", lambda n: shares(xyxy(n)), {}),
        ("frame,x,y,w,h", centred, {"box": "cxcywh"}),
        ("frame,x,y,w,h", lambda n: shares(xywh(n)), {"normalised": True}),
        ("frame,x,y,w,h", xyxy, {"box": "xyxy"}),
        ("frame,x,y,w,h", lambda n: [value / 2 for value in xywh(n)], {"box_size": "48x24"}),
        ("n,a,b,c,d", xywh, {"columns": "frame=n,x=a,y=b,w=c,h=d"}),
        ("frame,x,y,x2,y2,c,d", lambda n: [*xyxy(n)[:2], 0, 0, 10, 14], {"columns": "w=c,h=d"}),
        ("", lambda n: [0.9, *xyxy(n), 3], {"columns": "frame,-,x1,y1,x2,y2"}),
        ("t,a,b,c,d", xywh, {"columns": "frame,x,y,w,h"}),
    ],
)
def test_box_conventions(table, read, header, box, options):
    found = read(table(header, ([n, *box(n)] for n in range(12))), **options)
    assert (found.frames, found.problems) == ({"a.mp4:1": list(range(12))}, {})


@pytest.mark.parametrize(
    ("header", "box", "advice"),
    [
        ("frame,x,y,w,h", xyxy, "--box xyxy"),
        ("frame,x1,y1,x2,y2", xywh, "--box xywh"),
        ("frame,x,y,w,h", centred, "cxcywh"),
    ],
)
def test_boxes_that_contradict_their_headings_cost_the_video(table, read, header, box, advice):
    found = read(table(header, ([n, *box(n)] for n in range(12))))
    assert not found.entities and advice in found.problems["a.mp4"]


def test_a_table_that_counts_from_one_shifts_no_track(table, read):
    rows = [[n + 1, *rest] for n, *rest in two_in_turn(7, 8)]
    assert list(read(table("frame,id,x,y,w,h", rows)).frames.values()) == IN_TURN
    assert "--first-frame" in read(table("frame,id,x,y,w,h", rows[2:])).problems["a.mp4"]
    assert read(table("frame,id,x,y,w,h", rows[2:4]), first_frame=1).frames == {"a.mp4:7": [2, 3]}


def test_a_row_that_is_marked_outside_is_no_sighting(table, read):
    found = read(table("frame,xtl,ytl,xbr,ybr,outside", [[0, *xyxy(0), 0], [1, *xyxy(0), 1]]))
    assert (found.frames, found.absent) == ({"a.mp4:1": [0]}, {"a.mp4:1": [1]})


def test_an_option_changes_the_stamp_or_is_refused(table, read, tmp_path):
    file = table("frame,x,y,w,h", [[0, *xywh(0)]])
    assert read(file).stamps != read(file, frame_step=2).stamps
    with pytest.raises(InputError, match=r"--box .* does not apply"):
        read(jsonl(tmp_path / "r.jsonl", []), box="xyxy")


@pytest.mark.parametrize("media", ["images from 0", "images from 1", "video"])
def test_a_gt_file_that_counts_from_zero_shifts_no_track(tmp_path, read, media):
    if media == "video":
        video(tmp_path / "s/clip.mp4", 4)
    else:
        frames(tmp_path / "s/img1", numbered(4, 6, first=int(media[-1])))
    rows = [[n, track, *xywh(n, track - 1), 1, 1, 1] for track, first in ((1, 0), (2, 2)) for n in range(first, 4)]
    save(tmp_path / "s/gt/gt.txt", lines(rows))
    assert read(tmp_path).frames == {"s:1": [0, 1, 2, 3], "s:2": [2, 3]}


@pytest.mark.parametrize("tail", [[1, 1, 0], [0, 0, -1]], ids=["visibility never set", "a tracker's rounded score"])
def test_a_column_of_zeros_does_not_empty_a_gt_file(tmp_path, read, tail):
    assert read(mot(tmp_path, [[n + 1, 1, *xywh(n), *tail] for n in range(2)], "s")).frames == {"s:1": [0, 1]}


@pytest.mark.parametrize(("tail", "label"), [([1, 2, 1], "cart"), ([1, 2], "cart"), ([1], ""), ([], "")])
def test_a_gt_file_without_its_last_columns_gets_no_wrong_label(tmp_path, read, tail, label):
    video(tmp_path / "task/clip.mp4", 3)
    save(tmp_path / "task/gt/gt.txt", lines([n + 1, 1, *xywh(n), *tail] for n in range(3)))
    save(tmp_path / "task/gt/labels.txt", "dog\ncart")
    assert read(tmp_path).entities["task:1"].label == label


def test_records_that_count_from_one_shift_no_track(tmp_path, read):
    video(tmp_path / "a.mp4", 3)
    found = read(jsonl(tmp_path / "r.jsonl", [record(shown=[1, 2, 3]), record(shown=[2], row=1)]))
    assert not found.entities and "frames count from 0" in found.problems["a.mp4"]


@pytest.mark.parametrize("options", [{}, {"columns": "frame,track,x,y,w,h"}])
def test_a_spoilt_first_row_is_not_taken_for_a_title(tmp_path, read, options):
    video(tmp_path / "s/a.mp4", 3)
    save(tmp_path / "s/gt.txt", "Run 3\n" + lines([[1, 1, "about 2", 4, 10, 14], [2, 1, *xywh(1)]]))
    found = read(tmp_path, **options)
    assert not found.entities and "line 2" in str(found.problems)


def test_a_json_row_may_lack_a_key_that_later_rows_have(tmp_path, read):
    video(tmp_path / "a.mp4", 3)
    rows = [
        {"frame": n, "class": 0, "name": "cat", "box": dict(zip(["x1", "y1", "x2", "y2"], xyxy(n), strict=True))}
        for n in range(3)
    ]
    found = read(save(tmp_path / "a.json", [rows[0], rows[1] | {"track_id": 1}, rows[2] | {"track_id": 2}]))
    assert (found.frames, labels(found)["a.mp4:1"]) == ({"a.mp4:1": [1], "a.mp4:2": [2]}, "cat")


BACKGROUNDS = {
    "colour map": lambda m: np.array([[68, 1, 84, 255], [253, 231, 36, 255]], np.uint8)[m],
    "black on white": lambda m: 255 - 255 * m,
    "numbered from 1": lambda m: m + 1,
    "palette": lambda m: palette(np.array([3, 0])[m]),
}


@pytest.mark.parametrize("folder", ["a", "a/1"])
@pytest.mark.parametrize("paint", BACKGROUNDS.values(), ids=BACKGROUNDS)
def test_a_background_that_is_not_zero_is_no_entity(tmp_path, read, paint, folder):
    video(tmp_path / "a.mp4", 3)
    for frame in range(3):
        save(tmp_path / folder / f"{frame}.png", paint(mask(frame) * (frame > 0)))
    assert list(read(tmp_path).frames.values()) == [[1, 2]]


@pytest.mark.parametrize("form", ["png", "png by entity", "png against frames", "npz"])
def test_masks_made_at_a_lower_rate_are_told_from_those_of_the_first_frames(tmp_path, read, form):
    frames(tmp_path / "frames/a", numbered(12)) if "frames" in form else video(tmp_path / "a.mp4", 12)

    def write(step):
        masks = [mask(step * number) for number in range(4)]
        if form == "npz":
            return np.savez(tmp_path / "a.npz", masks=masks)
        for number, pixels in enumerate(masks):
            save(tmp_path / ("masks/a/1" if "entity" in form else "masks/a") / f"{number:05}.png", pixels)

    write(1)
    assert read(tmp_path).frames == {"a:1": [0, 1, 2, 3]}
    write(3)
    assert "4 masks for the 12 frames" in (reason := read(tmp_path).problems["a"]) and "--frame-step 3" in reason
    assert read(tmp_path, frame_step=3).frames == {"a:1": [0, 3, 6, 9]}


def test_rle_counts_as_python_prints_them(tmp_path, read):
    video(tmp_path / "a.mp4", 3)
    pixels = np.zeros_like(mask(0))
    pixels[:44, 0] = pixels[5:9, 7] = 1
    counts = rle(pixels)["counts"]
    assert "\\" in counts
    masks = {
        "plain": rle(pixels),
        "bytes": rle(pixels) | {"counts": str(counts.encode())},
        "list": rle(pixels) | {"counts": str([0, 44, 297, 4, pixels.size - 345])},
        "base64": rle(pixels) | {"counts": base64.b64encode(counts.encode()).decode()},
        "dict": str(rle(pixels) | {"counts": counts.encode()}),
    }
    rows = [
        {"video": "a.mp4", "id": n, "annotation": {"frames": [{"frame_idx": 0, "mask": m}]}} for n, m in masks.items()
    ]
    found = read(jsonl(tmp_path / "r.jsonl", rows), check=False)
    assert found.entities["plain"].track == found.entities["bytes"].track == found.entities["list"].track
    assert "base64" in found.problems["base64"] and "b'...'" in found.problems["dict"]
