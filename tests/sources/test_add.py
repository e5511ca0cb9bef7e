"""What `add` tells a user, and what it keeps for the run."""

import numpy as np
import pytest
from PIL import Image

from motionatlas_dagster.sources.contact_sheet import CAPTION_HEIGHT, CELL
from motionatlas_dagster.sources.listing import Listing
from motionatlas_dagster.workspace import Workspace
from tests.command import Command
from tests.sources.fixtures import WIDTH, lines, mask, save, video, xywh


@pytest.fixture
def command(tmp_path):
    video(tmp_path / "data/a.mp4", 12)
    return Command(tmp_path / "home")


def test_add_says_how_it_read_and_draws_the_regions(command, tmp_path):
    rows = [[n, 1, *xywh(n), 0.9, 0, "person"] for n in range(12)]
    said = command("add", "s", save(tmp_path / "data/a.csv", "frame,id,x,y,w,h,conf,class,name\n" + lines(rows))).out
    for fact in ("track = id", "ignored columns: conf\n", "frames count from 0", "left, top, width, height, in pixels"):
        assert fact in said
    file = command.home / "contact-sheets/s.jpg"
    assert "Doubt" not in said and str(file) in said
    (x, y, width, height), scale = xywh(0), CELL[0] / WIDTH
    red, green, _ = np.asarray(Image.open(file))[CAPTION_HEIGHT + round((y + height / 2) * scale), : CELL[0]].T
    edges = np.flatnonzero((green > 200) & (red < 100))
    assert edges[[0, -1]] == pytest.approx([x * scale, (x + width) * scale], abs=3)


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ([[n, 1, *xywh(4 * n)] for n in range(3)], "3 of the video's 12 frames"),
        ([[n + 1, 1, *xywh(n)] for n in range(10)], "--first-frame 1"),
        ([[n, 1, *xywh(0 if n < 6 else 12, 1)] for n in range(12)], "two things under one id"),
        ([[n, n, *xywh(n)] for n in range(12)], "may not be tracks"),
        ([[n, 1, 40, 30, 70, 20] for n in range(12)], "right or the bottom edge"),
        ([[n, 1, *(value / 2 for value in xywh(n))] for n in range(12)], "smaller picture"),
        ([[n, 1, 0, 0, 95, 47] for n in range(12)], "may be the background"),
        ([[n, n // 12, *xywh(n % 12)] for n in range(20)], "higher rate"),
    ],
)
def test_add_doubts_what_is_implausible(command, tmp_path, rows, doubt):
    said = command("add", "s", save(tmp_path / "data/a.csv", "frame,id,x,y,w,h\n" + lines(rows))).out
    assert any("Doubt" in line and doubt in line for line in said.splitlines()), said


def test_options_become_settings_of_the_source(command, tmp_path):
    file = save(tmp_path / "out/boxes.txt", lines([n + 1, *xywh(2 * n), 5] for n in range(3)))
    flags = "--columns", "frame,x,y,w,h,track", "--first-frame", 1, "--frame-step", 2, "--videos", tmp_path / "data"
    command("add", "s", file, *flags)
    assert "keeps columns = frame,x,y,w,h,track, first_frame = 1" in command("add", "s", file).err
    (listing,) = (source := Workspace(command.home).source("s")).scan()
    assert isinstance(listing, Listing) and source.summary()[1].samples[0].entities[0].track.frames == [0, 2, 4]
    assert "--box: Input should be 'xyxy'" in command("add", "s", file, "--box", "round", code=2).err
    assert "'trak' is not a known column" in command("add", "s", file, "--columns", "trak=a", code=2).err


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        (
            "a.csv",
            "t,who,x,y,w,h\n0,1,1,1,5,5\n",
            "has the columns t, who, x, y, w, h, and none is known to be the frame",
        ),
        ("a.csv", "x_min,y_min,x_max,y_max,tracker_id\n1,1,5,5,1\n", "sink.append"),
        ("a.json", [{"x_min": 1, "y_min": 1, "x_max": 5, "y_max": 5, "tracker_id": 1}], "sink.append"),
        ("a.txt", "0 1 Car 0 0 -1.7 296 161 455 292\n", "--columns frame,track"),
        ("a.txt", "1,1,5,5\n", "groundtruth.txt"),
        ("a.json", {"images": [], "categories": [], "annotations": [{"image_id": 1}]}, "track_id"),
        ("a.json", {"shapes": [], "imagePath": "a"}, "keys shapes, imagePath"),
        ("a.xml", "<annotation><object><bndbox></bndbox></object></annotation>", "Pascal VOC"),
        ("export.zip", "PK", "Unpack it"),
        ("a.xlsx", "PK", "Save it as CSV"),
        ("a/00000.jpg", mask(0), "If they are masks"),
        ("notes.docx", "", "only: .docx"),
    ],
)
def test_an_unknown_layout_gets_advice_that_fits(tmp_path, name, content, advice):
    save(tmp_path / "data" / name, content)
    said = Command(tmp_path / "home")("add", "s", tmp_path / "data", code=2).err
    assert advice in said and len(said.splitlines()) == 2
