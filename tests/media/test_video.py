import random

import av
import numpy as np
import pytest

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.media.reader import open_clip
from tests.media.odd_videos import B_FRAMES, CLIPS, FPS, FRAMES, Odd, draw, read_index, write

SOUND = [odd for odd in CLIPS if odd.cut_at is None]
DAMAGED = [odd for odd in CLIPS if odd.cut_at is not None]
MORE = [
    Odd("bframes.avi"),
    Odd("xvid.avi", "mpeg4", options={"bf": "2", "g": "12", "q": "2"}),
    Odd("program_stream.mpg", "mpeg2video", options={"bf": "2", "g": "12"}),
    Odd("raw.h264"),
    Odd("interlaced.mp4", options={"x264-params": f"{B_FRAMES}:keyint=24:interlaced=1"}),
    Odd("intra_refresh.mp4", options={"x264-params": "bframes=0:intra-refresh=1:keyint=12"}),
    Odd("open_gop.ts", options={"x264-params": f"{B_FRAMES}:keyint=14:open-gop=1"}),
    Odd("prores.mov", "prores", "yuv422p10le", {}),
    Odd("turned_non_square.mp4", rotation=90, pixel_aspect=2),
]


@pytest.fixture(scope="module", params=SOUND + MORE, ids=lambda odd: odd.name)
def sound(request, tmp_path_factory):
    return request.param, open_clip(write(request.param, tmp_path_factory.mktemp("odd")))


def test_count_and_size_are_right(sound):
    odd, clip = sound
    stretched = (
        (odd.width, odd.height * odd.pixel_aspect) if odd.rotation % 180 else (odd.width * odd.pixel_aspect, odd.height)
    )
    assert (clip.frame_count, clip.stored_size, clip.size) == (FRAMES, (odd.width, odd.height), stretched)


def test_every_frame_shows_its_own_index(sound):
    _, clip = sound
    seen = [(index, read_index(pixels), pixels.shape) for index, pixels in clip.read()]
    assert seen == [(index, index, (clip.size[1], clip.size[0], 3)) for index in range(FRAMES)]


def test_each_frame_read_alone_is_the_right_one(sound):
    _, clip = sound
    assert [read_index(next(clip.read([index]))[1]) for index in range(FRAMES)] == list(range(FRAMES))


def test_sparse_reads_give_the_same_pixels_as_a_whole_read(sound):
    _, clip = sound
    whole, chance = dict(clip.read()), random.Random(0)
    for count in (2, 3, 5, 16):
        wanted = chance.choices(range(FRAMES), k=count)
        found = list(clip.read(wanted))
        assert [index for index, _ in found] == sorted(set(wanted))
        assert all(np.array_equal(pixels, whole[index]) for index, pixels in found)


def test_small_grey_frames_are_upright_and_right(sound):
    _, clip = sound
    for index, pixels in clip.read([0, 31, 59], (32, 16), grey=True):
        assert np.abs(pixels[2::4, 2::4] - draw(index, 8, 4) @ (0.299, 0.587, 0.114)).max() < 30


def test_times_start_at_zero_and_follow_the_timestamps(sound):
    odd, clip = sound
    ticks = [4 if odd.variable_rate and 20 <= index < 40 else 1 for index in range(FRAMES - 1)]
    assert clip.times == pytest.approx(np.cumsum([0, *ticks]) / FPS, abs=0.002)


@pytest.mark.parametrize(
    "odd",
    [*DAMAGED, Odd("cut.mkv", cut_at=30), Odd("cut.avi", "mjpeg", "yuvj420p", {}, cut_at=30)],
    ids=lambda odd: odd.name,
)
def test_a_truncated_file_is_rejected_by_name(odd, tmp_path):
    with pytest.raises(InputError, match=rf"{odd.name}.*truncated"):
        open_clip(write(odd, tmp_path))


def test_a_file_that_ends_exactly_between_two_frames_is_rejected(tmp_path):
    path = write(Odd("short.mp4", options={"bf": "0"}, index_first=True), tmp_path)
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux(video=0)]
    path.write_bytes(path.read_bytes()[: starts[FRAMES - 5]])
    with pytest.raises(InputError, match=r"short\.mp4.*truncated"):
        open_clip(path)


def test_damage_in_mid_file_is_an_error_and_never_a_wrong_picture(tmp_path):
    path = write(Odd("holed.mp4", options={"bf": "0", "g": "12"}), tmp_path)
    with av.open(str(path)) as container:
        packet = list(container.demux(video=0))[24]
    data = bytearray(path.read_bytes())
    data[packet.pos + packet.size // 2 : packet.pos + packet.size] = bytes(packet.size - packet.size // 2)
    path.write_bytes(data)
    for wanted in (None, [27]):
        with pytest.raises(InputError, match=r"holed\.mp4.*damaged"):
            list(open_clip(path).read(wanted))


@pytest.mark.parametrize("content", [b"", b"frame,x,y\n1,2,3\n"])
def test_a_file_that_is_no_video_is_rejected_by_name(content, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"clip\.mp4.*not a video"):
        open_clip(tmp_path / "clip.mp4")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.mp4: missing"):
        open_clip(tmp_path / "gone.mp4")


def test_a_frame_past_the_end_is_refused(tmp_path):
    with pytest.raises(InputError, match="no frame 60; frames run from 0 to 59"):
        open_clip(write(CLIPS[0], tmp_path)).read([3, 60])


def test_a_given_rate_replaces_the_timestamps(tmp_path):
    clip = open_clip(write(Odd("vfr.mp4", variable_rate=True), tmp_path), fps=10)
    assert (clip.time_at(30), clip.time_at(FRAMES)) == pytest.approx((3, 6))


def test_an_awkward_name_opens_and_keeps_the_content_hash(tmp_path):
    path = write(CLIPS[0], tmp_path)
    before = open_clip(path).content_hash()
    assert open_clip(path.rename(tmp_path / "-take:1 é %d.MP4")).content_hash() == before
    assert open_clip(write(CLIPS[1], tmp_path)).content_hash() != before


@pytest.mark.parametrize(("matrix", "levels"), [("ITU709", "MPEG"), ("ITU601", "JPEG")])
def test_colours_follow_the_files_own_matrix_and_range(matrix, levels, tmp_path):
    colour = np.full((32, 32, 3), (200, 40, 60), np.uint8)
    frame = av.VideoFrame.from_ndarray(colour).reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)
    with av.open(str(tmp_path / "red.mp4"), "w") as container:
        stream = container.add_stream("libx264", FPS, width=32, height=32)
        stream.codec_context.colorspace, stream.codec_context.color_range = frame.colorspace, frame.color_range
        container.mux(stream.encode(frame) + stream.encode(None))
    assert np.abs(next(open_clip(tmp_path / "red.mp4").read())[1].astype(int) - colour).max() <= 4
