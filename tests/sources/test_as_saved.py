"""Files and folders as editors, spreadsheets and file managers leave them."""

import json
import unicodedata

import pytest

from motionatlas_dagster.errors import InputError
from tests.sources.fixtures import frames, jsonl, lines, mask, record, save, video, xywh
from tests.sources.test_box_layouts import mot, tao
from tests.sources.test_mask_layouts import davis

TEXT = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.rstrip,
}
TABLE = TEXT | {
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "spaces": lambda text: text.replace(",", "  "),
    "padded": lambda text: text.replace(",", " , "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".0", ",0"),
    "decimal commas and tabs": lambda text: text.replace(",", "\t").replace(".0", ",0"),
    "trailing separators": lambda text: text.replace("\n", ",\n") + ",,,\n",
    "quoted": lambda text: lines([f'"{cell}"' for cell in line.split(",")] for line in text.splitlines()),
}


def resave(file, change):
    file.write_bytes(change(file.read_text(encoding="utf-8")).encode())


@pytest.mark.parametrize("change", TABLE.values(), ids=TABLE)
def test_tables_read_the_same(tmp_path, read, change):
    boxes = [list(map(float, xywh(frame))) for frame in range(3)]
    mot(tmp_path / "mot", [[frame + 1, 1, *box, 1, 1, 1] for frame, box in enumerate(boxes)], "a")
    frames(tmp_path / "otb/a/img", ["1.jpg", "2.jpg", "10.jpg"])
    video(tmp_path / "csv/a.mp4", 3)
    rows = [["video", "id", "frame", "x", "y", "w", "h"], *(["a", 1, frame, *box] for frame, box in enumerate(boxes))]
    resave(tmp_path / "mot/a/gt/gt.txt", change)
    resave(tmp_path / "mot/a/seqinfo.ini", change if change in TEXT.values() else str.upper)
    resave(save(tmp_path / "otb/a/groundtruth_rect.txt", lines(boxes)), change)
    resave(save(tmp_path / "csv/boxes.csv", lines(rows)), change)
    for layout in ("mot", "otb", "csv"):
        found = read(tmp_path / layout)
        assert (found.frames, found.problems) == ({"a:1": [0, 1, 2]}, {}), layout


@pytest.mark.parametrize("change", TEXT.values(), ids=TEXT)
def test_json_reads_the_same(tmp_path, read, change):
    video(tmp_path / "records/a.mp4", 3)
    resave(jsonl(tmp_path / "records/r.JSONL", [record(), record(row=1)]), change)
    resave(save(tmp_path / "tao/annotations/train.json", json.dumps(tao(tmp_path / "tao"), indent=1)), change)
    assert read(tmp_path / "records").frames == {"a.mp4:0": [0, 1, 2], "a.mp4:1": [0, 1, 2]}
    assert list(read(tmp_path / "tao").frames.values()) == [[2, 4, 8]]


@pytest.mark.parametrize("name", ["records.jsonl", "boxes.csv", "train.json"])
def test_utf_16_is_named_as_the_cause(tmp_path, read, name):
    text = {"jsonl": json.dumps(record()), "csv": "frame,x,y,w,h\n0,1,1,5,5\n", "json": json.dumps(tao(tmp_path))}
    (tmp_path / name).write_text(text[name.partition(".")[2]], encoding="utf-16")
    with pytest.raises(InputError, match=f"{name}.*UTF-8"):
        read(tmp_path)


def test_clutter_case_unpadded_numbers_and_accents_change_nothing(tmp_path, read):
    name = "café 猫"
    images = frames(tmp_path / "jpegimages/480p" / name, [f"{frame}.JPG" for frame in range(12)])
    masks = tmp_path / "ANNOTATIONS/480p" / unicodedata.normalize("NFD", name)
    for frame in range(12):
        save(masks / f"{frame:05}.PNG", mask(frame))
    clean = read(tmp_path)
    for folder in (tmp_path, images, images.parent, masks, masks.parent):
        for clutter in (".DS_Store", "._00001.png", "._1.jpg", "Thumbs.db", "__MACOSX/._x"):
            save(folder / clutter, "junk")
    found = read(tmp_path)
    assert (found.frames, found.problems, found.stamps) == ({f"{name}:1": list(range(12))}, {}, clean.stamps)


def test_a_record_finds_its_video_as_windows_and_macos_spell_it(tmp_path, read):
    video(tmp_path / "clips" / unicodedata.normalize("NFD", "été.MP4"), 3)
    assert list(read(jsonl(tmp_path / "r.jsonl", [record("clips\\été.mp4")])).entities) == ["clips/été.mp4:0"]


def test_a_name_that_is_not_utf_8_costs_its_video_alone(tmp_path, read):
    found = read(davis(davis(tmp_path, mask, "good"), mask, "caf\udce9"))
    assert list(found.entities) == ["good:1"] and "caf?: its name is not UTF-8" in found.problems["caf?"]


def test_a_redrawn_mask_changes_only_its_videos_stamp(tmp_path, read):
    before = read(davis(davis(tmp_path, mask, "a"), mask, "b")).stamps
    save(tmp_path / "Annotations/480p/b/00001.png", mask(1, 1))
    after = read(tmp_path).stamps
    assert before["a"] == after["a"] and before["b"] != after["b"]


def test_a_folder_of_several_datasets_is_not_taken_for_one_of_them(tmp_path, read):
    davis(tmp_path / "one", mask)
    mot(tmp_path / "two/train", [[1, 1, *xywh(0), 1, 1, 1]])
    with pytest.raises(InputError, match="several layouts"):
        read(tmp_path)
