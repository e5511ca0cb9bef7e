"""The real samples, against a plain reading of their files."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

from motionatlas_dagster.media.folder import FolderClip
from motionatlas_dagster.sources.formats import recognise, scan
from motionatlas_dagster.sources.listing import Entity


@pytest.fixture
def clips(shared):
    return shared / "samples/clips"


@pytest.mark.parametrize(
    ("folder", "entities", "entity", "masks", "value"),
    [
        ("davis2016", 5, "libby:255", "Annotations/480p/libby", 255),
        ("davis2017", 2, "tennis:2", "Annotations/480p/tennis", 2),
        ("mp4_palette", 3, "dogs_jump_orig:3", "dogs_jump", 3),
    ],
)
def test_png_masks_come_back_pixel_for_pixel(clips, read, folder, entities, entity, masks, value):
    found = read(clips / folder, check=False)
    assert (len(found.entities), found.problems) == (entities, {})
    track, files = found.entities[entity].track, sorted((clips / folder / masks).iterdir())
    assert track.frames == list(range(len(files)))
    assert all((track.mask(n, track.size) == (np.array(Image.open(f)) == value)).all() for n, f in enumerate(files))


def test_pedestrians_enter_when_the_file_says(clips, read):
    found = read(clips / "mot", check=False)
    starts = {entity.track_id: entity.track.frames[0] + 1 for entity in found.entities.values()}
    assert starts == {"9": 1, "15": 1, "19": 1, "11": 17, "12": 22}


def without_video(folder, tmp_path, media, size, count):
    """Read annotations whose video is not among the samples, against a clip of its size and length."""
    for file in folder.iterdir():
        (tmp_path / file.name).symlink_to(file)
    media(tmp_path)
    (listing,) = scan(tmp_path, recognise(tmp_path), tmp_path)
    found = list(listing.entities(FolderClip(listing.media, size, size, np.arange(count) / 24, 24, ())))
    assert all(isinstance(entity, Entity) for entity in found)
    return {entity.track_id: entity.track for entity in found}


def test_real_sav_masklets(clips, tmp_path):
    folder = clips / "annotations_only/sav"
    tracks = without_video(folder, tmp_path, lambda place: (place / "sav_000001.mp4").touch(), (480, 848), 483)
    assert len(tracks) == 14 and tracks["manual-3"].frames[0] == 4 * 113
    real = json.loads((folder / "sav_000001_manual.json").read_text())["masklet"][113][3]
    assert tracks["manual-3"].regions[452].area == coco.area(real)


def test_real_mot16_rows(clips, tmp_path):
    folder = clips / "annotations_only/mot16/MOT16-13"
    tracks = without_video(folder, tmp_path, lambda place: (place / "img1").mkdir(), (1920, 1080), 750)
    rows = np.loadtxt(folder / "gt/gt.txt", delimiter=",")
    inside = (rows[:, 2] < 1920) & (rows[:, 3] < 1080) & (rows[:, 2:4] + rows[:, 4:6] > 0).all(1)
    wanted = {(str(int(row[1])), int(row[0]) - 1) for row in rows[inside & (rows[:, 6] != 0) & (rows[:, 8] > 0)]}
    assert {(name, frame) for name, track in tracks.items() for frame in track.frames} == wanted
