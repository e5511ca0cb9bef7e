import shutil

import pytest

from motionatlas_dagster.errors import InputError
from tests.sources.fixtures import HEIGHT, WIDTH, frames, lines, mask, numbered, rle, save, video, xywh, xyxy


def mot(root, rows, name="MOT16-02", digits=6):
    frames(root / name / "img1", numbered(4, digits, first=1))
    save(root / name / "seqinfo.ini", f"[Sequence]\nname={name}\nframeRate=14\nimWidth={WIDTH}\nimHeight={HEIGHT}\n")
    save(root / name / "gt/gt.txt", lines(rows))
    return root


def test_mot16_drops_ignored_rows_and_takes_a_hidden_person_as_absent(tmp_path, read):
    rows = [[frame + 1, 3, *xywh(frame), 1, 1, 0 if frame == 2 else 0.8] for frame in range(4)]
    found = read(mot(tmp_path / "train", [*rows, [1, 4, 0, 0, 5, 5, 0, 9, 1]]).parent)
    assert (found.format, found.frames, found.absent) == ("mot", {"MOT16-02:3": [0, 1, 3]}, {"MOT16-02:3": [2]})
    assert (found.entities["MOT16-02:3"].label, found.listings["MOT16-02"].fps, found.problems) == ("person", 14, {})


def test_mot15_world_coordinates_are_no_class_or_visibility(tmp_path, read):
    found = read(mot(tmp_path, [[frame + 1, 1, *xywh(frame), 1, -4.2, 0, 0] for frame in (1, 2)], "mine"))
    assert found.frames == {"mine:1": [1, 2]} and found.entities["mine:1"].label == ""


def test_dancetrack_ids_start_at_zero_and_a_lost_image_shifts_nothing(tmp_path, read):
    mot(tmp_path, [[frame + 1, 0, *xywh(frame), 1, 1, 1] for frame in (2, 3)], "dancetrack0001", digits=8)
    (tmp_path / "dancetrack0001/img1/00000002.jpg").unlink()
    assert read(tmp_path).frames == {"dancetrack0001:0": [1, 2]}


def test_mot17_is_read_once_and_not_once_for_each_detector(tmp_path, read):
    for detector in ("DPM", "FRCNN"):
        mot(tmp_path, [[1, 1, *xywh(0), 1, 1, 1]], f"MOT17-02-{detector}")
    found = read(tmp_path)
    assert list(found.entities) == ["MOT17-02-DPM:1"] and "a copy of MOT17-02-DPM" in found.problems["MOT17-02-FRCNN"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([9, 2, 1, 1, 5, 5, 1, 1, 1], "past the end"),
        ([0, 2, 1, 1, 5, 5, 1, 1, 1], "count from 1"),
        ([1, 2, "x", 1, 5, 5, 1, 1, 1], "not a number"),
        ([1, 2, 1, 1, -5, 5, 1, 1, 1], "not a box"),
        ([1, 2, 1, 1, 5, 5], "has 6 columns"),
    ],
)
def test_a_bad_mot_row_costs_its_track_alone(tmp_path, read, row, cause):
    found = read(mot(tmp_path, [[1, 1, *xywh(0), 1, 1, 1], row]))
    assert list(found.entities) == ["MOT16-02:1"]
    assert "gt.txt, line 2" in found.problems["MOT16-02:2"] and cause in found.problems["MOT16-02:2"]


def test_one_name_in_two_splits_gives_two_videos(tmp_path, read):
    for split in ("train", "val"):
        mot(tmp_path / split, [[1, 1, *xywh(0), 1, 1, 1]], "seq")
    assert list(read(tmp_path).entities) == ["seq:1", "val/seq:1"]


def tao(root, extra=lambda frame: {}):
    folder = "train/YFCC100M/v_1"
    frames(root / "frames" / folder, [f"frame{number:04}.jpg" for number in range(1, 10)])
    size = {"width": WIDTH, "height": HEIGHT}
    images = [
        {"id": number, "video_id": 0, "file_name": f"{folder}/frame{frame + 1:04}.jpeg", "frame_index": frame} | size
        for number, frame in enumerate((8, 2, 4, 6))
    ]
    annotations = []
    for image in images[:3]:
        x1, y1, x2, y2 = xyxy(frame := image["frame_index"])
        fields = {"image_id": image["id"], "video_id": 0, "track_id": 0, "category_id": 805, "iscrowd": 0}
        annotations.append(
            fields | {"bbox": xywh(frame), "segmentation": [[x1, y1, x2, y1, x2, y2, x1, y2]]} | extra(frame)
        )
    return {
        "videos": [{"id": 0, "name": folder, "neg_category_ids": []} | size],
        "annotations": annotations,
        "tracks": [{"id": 0, "video_id": 0, "category_id": 805}],
        "images": images,
        "categories": [{"id": 805, "name": "baby", "synset": "person.n.01"}],
    }


def test_tao_joins_on_file_names_and_reads_one_file_for_each_split(tmp_path, read):
    content = tao(tmp_path)
    save(tmp_path / "annotations/train.json", content | {"annotations": content["annotations"][:1]})
    save(tmp_path / "annotations/train_with_freeform.json", content)
    found, name = read(tmp_path), "train/YFCC100M/v_1:0"
    assert (found.format, found.frames, found.absent, found.problems) == ("tao", {name: [2, 4, 8]}, {name: [6]}, {})
    assert found.entities[name].label == "person" and found.entities[name].track.regions[2].counts is None


def test_tao_amodal_takes_a_hidden_object_as_absent(tmp_path, read):
    content = tao(tmp_path, lambda frame: {"amodal_bbox": [-5, 0, 90, 40], "visibility": 0.05})
    del content["annotations"][2]["bbox"]
    found = read(save(tmp_path / "amodal_annotations/train.json", content))
    assert (list(found.frames.values()), list(found.absent.values())) == ([[2, 8]], [[4, 6]])


def test_a_big_file_that_is_cut_short_stops_the_scan_and_is_not_indexed(tmp_path, read):
    file = save(tmp_path / "annotations/train.json", tao(tmp_path))
    file.write_bytes(file.read_bytes()[:-200])
    for _ in range(2):
        with pytest.raises(InputError, match=r"train\.json: cut short"):
            read(tmp_path)


def test_coco_video_takes_masks_where_it_has_them(tmp_path, read):
    frames(tmp_path / "train/v", names := numbered(3, first=1))
    content = {
        "videos": [{"id": 1, "name": "v"}],
        "images": [{"id": n, "video_id": 1, "frame_id": n + 1, "file_name": f"v/{names[n]}"} for n in range(3)],
        "annotations": [
            {"image_id": n, "instance_id": 7, "bbox": [0, 0, 9, 9], "segmentation": rle(mask(n))} for n in (1, 2)
        ],
    }
    save(tmp_path / "annotations/train.json", content)
    found = read(tmp_path)
    assert (found.format, found.frames) == ("coco-video", {"v:7": [1, 2]})


def test_got_10k_takes_absence_from_its_label_files(tmp_path, read):
    folder = frames(tmp_path / "train/GOT-10k_Train_000001", numbered(4, 8, first=1))
    save(folder / "groundtruth.txt", lines([f"{value}.0000" for value in xywh(frame)] for frame in range(4)))
    save(folder / "absence.label", "0\n1\n0\n0\n")
    save(folder / "cover.label", "8\n8\n0\n1\n")
    save(folder / "meta_info.ini", "[METAINFO]\nurl: https://example.org/?v=5%\nanno_fps: 10Hz\nobject_class: duck\n")
    shutil.copytree(folder, tmp_path / "test/first", ignore=shutil.ignore_patterns("*.label", "*.ini"))
    save(tmp_path / "test/first/groundtruth.txt", lines([xywh(0)]))
    found, name = read(tmp_path), "GOT-10k_Train_000001:1"
    assert (found.format, found.frames, found.absent) == ("got-10k", {name: [0, 3], "first:1": [0]}, {name: [1, 2]})
    assert found.entities[name].label == "duck" and {listing.fps for listing in found.listings.values()} == {10}


@pytest.mark.parametrize("images", ["imgs", "img"])
def test_vasttrack_takes_a_box_of_zeros_as_absent(tmp_path, read, images):
    folder = frames(tmp_path / "Yo-yo toy/Yo-yo toy-12" / images, numbered(3, 8, first=1)).parent
    save(folder / "Groundtruth.txt", lines([xywh(0), [0, 0, 0, 0], xywh(2)]))
    save(folder / "nlp.txt", "a red yo-yo on a string\n")
    found = read(tmp_path)
    (entity,) = found.entities.values()
    assert (found.format, entity.track.frames, entity.track.absent) == ("vasttrack", [0, 2], {1})
    assert (entity.label, entity.expressions) == ("Yo-yo toy", ("a red yo-yo on a string",))


def test_otb_knows_its_short_files_and_refuses_others(tmp_path, read):
    for name in ("Diving", "Jogging", "Mine"):
        frames(tmp_path / name / "img", numbered(3, 4, first=1))
    for name in ("Diving", "Mine"):
        save(tmp_path / name / "groundtruth_rect.txt", lines(map(xywh, range(2)), "\t"))
    for row in (0, 1):
        save(tmp_path / f"Jogging/groundtruth_rect.{row + 1}.txt", lines(xywh(frame, row) for frame in range(3)))
    found = read(tmp_path)
    assert (found.format, found.frames) == ("otb", {"Diving:1": [0, 1], "Jogging:1": [0, 1, 2], "Jogging:2": [0, 1, 2]})
    assert "has 2 boxes" in found.problems["Mine:1"]


def test_a_csv_says_by_its_header_which_kind_of_box_it_holds(tmp_path, read):
    video(tmp_path / "clips/a.mp4", 4)
    rows = [["clips/a.mp4", "7", frame, *xywh(frame), '"cat, grey"'] for frame in (0, 3)]
    header = ["Video", "Track ID", "Frame", "x", "y", "w", "h", "label"]
    save(tmp_path / "boxes.csv", lines([header, *rows, ["clips/a.mp4", "7.0", 2, "", "", "", "", ""]]))
    found = read(tmp_path)
    assert (found.format, found.frames, found.absent) == ("csv", {"clips/a.mp4:7": [0, 3]}, {"clips/a.mp4:7": [2]})
    assert found.entities["clips/a.mp4:7"].label == "cat, grey"
    corners = save(tmp_path / "clips/b.csv", lines([["frame", "x1", "y1", "x2", "y2"], [1, *xyxy(1)]]))
    assert read(corners).frames == {"a.mp4:1": [1]}


def test_a_csv_without_the_needed_columns_says_which_they_are(tmp_path, read):
    with pytest.raises(InputError, match="video, track, frame and either"):
        read(save(tmp_path / "boxes.csv", "time,cx,cy\n1,2,3\n"))
