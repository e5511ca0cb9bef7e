import numpy as np
import pytest
from PIL import ExifTags, Image

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.reader import open_clip
from tests.media.odd_videos import draw, read_index


def save(folder, names, size=(64, 48)):
    for index, name in enumerate(names):
        Image.fromarray(draw(index, *size)).save(folder / name)


def shown(clip, **options):
    return [read_index(pixels) for _, pixels in clip.read(**options)]


@pytest.mark.parametrize("pattern", ["{}.jpg", "{:05}.png", "frame_{}.JPG", "clip-2.v1-{}.webp"])
def test_frames_come_in_natural_order_without_stray_files(pattern, tmp_path):
    save(tmp_path, [pattern.format(number) for number in range(1, 13)])
    for stray in ("._1.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (tmp_path / stray).write_bytes(b"x")
    clip = open_clip(tmp_path)
    assert (clip.size, clip.fps) == ((64, 48), 24)
    assert shown(clip) == list(range(12))
    assert shown(clip, frames=[11, 2], size=(16, 12)) == [2, 11]


def test_a_photo_lying_on_its_side_comes_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(draw(5, 128, 64))).save(tmp_path / "0.jpg", exif=exif)
    clip = open_clip(tmp_path)
    assert clip.size == (128, 64)
    assert shown(clip) == shown(clip, size=(32, 16)) == [5]


@pytest.mark.parametrize("mode", ["P", "RGBA", "CMYK"])
def test_any_colour_mode_reads_as_rgb(mode, tmp_path):
    Image.fromarray(draw(9, 64, 48)).convert(mode).save(tmp_path / "0.tif")
    assert shown(open_clip(tmp_path)) == [9]


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.full((8, 8), 0x4000, np.uint16)).save(tmp_path / "0.png")
    assert np.all(next(open_clip(tmp_path).read(grey=True))[1] == 0x40)


def test_a_frame_of_another_size_is_named(tmp_path):
    save(tmp_path, ["0.png"])
    save(tmp_path, ["1.png"], (32, 48))
    with pytest.raises(InputError, match=r"1\.png: is 32x48, but 0\.png is 64x48"):
        shown(open_clip(tmp_path))


def test_a_truncated_frame_is_named(tmp_path):
    save(tmp_path, ["0.jpg", "1.jpg"])
    (tmp_path / "1.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:-200])
    with pytest.raises(InputError, match=r"1\.jpg: unreadable"):
        shown(open_clip(tmp_path))


def test_two_files_for_one_frame_are_refused(tmp_path):
    save(tmp_path, ["0.jpg", "0.png"])
    with pytest.raises(InputError, match="both frame 0"):
        open_clip(tmp_path)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no frames"):
        open_clip(tmp_path)
