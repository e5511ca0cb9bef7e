import json
import shutil
from collections import Counter

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from motionatlas_dagster.bench.grounding import caption_question
from motionatlas_dagster.config.scoring import View
from motionatlas_dagster.context import Run
from motionatlas_dagster.context.prompts import Prompts
from motionatlas_dagster.errors import InputError, SetupError
from motionatlas_dagster.media.picture import load_strip
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.sources.records import entity_from
from motionatlas_dagster.training.lookalikes import Likeness, Lookalikes, likeness_of, thumbnail
from motionatlas_dagster.training.mixture import no_benchmark_video, training_mixture
from motionatlas_dagster.training.tables import MIXTURE, MIXTURE_SETS
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides
from tests.engine.clips import write_clip
from tests.models.tiny import noise
from tests.training.kit import write_benchmark


class Mixer:
    def __init__(self, command):
        self.command, self.home = command, command.home
        command.configure('[score]\nframes = 3\n[recipes.r]\npreset = "cpu"')

    def add(self, name, rows, suffix=".jsonl"):
        file = self.home / f"{name}{suffix}"
        if suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(rows), file)
        else:
            lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
            text = json.dumps(rows, indent=1) if suffix == ".json" else "\n\n".join(lines)
            file.write_text(text, encoding="utf-8-sig", newline="\r\n")
        self.command.configure(f'[recipes.r.data.{name}]\npath = "{file.name}"')

    def add_images(self, name, numbers):
        turns = [[{"from": "human", "value": "<image>\nWhat?"}, {"from": "gpt", "value": f"No. {n}"}] for n in numbers]
        rows = [{"image": {"bytes": noise(n).jpeg}, "conversations": t} for n, t in zip(numbers, turns, strict=True)]
        self.add(name, rows, ".parquet")

    def open(self, *changes):
        overrides = Overrides(assignments=tuple(f"recipes.r.{change}" for change in changes))
        self.context = Run(Workspace(self.home), overrides, workers=Inline()).context({"recipe": "r"})
        return self.context

    def __call__(self, *changes):
        tables, partition = self.open(*changes).tables, {"recipe": "r"}
        list(self.context.build_prerequisites(training_mixture.prerequisites(self.context)))
        self.built = self.context.build(training_mixture(self.context))
        self.sets = {row.dataset: row for row in tables.rows(MIXTURE_SETS, partition)}
        self.rejected = {e.item: e.reason for e in tables.entries("training_mixture", partition, "rejected")}
        return sorted(tables.rows(MIXTURE, partition), key=lambda row: row.example_id)


@pytest.fixture
def mix(command):
    return Mixer(command)


def general(video, answer="It slides."):
    return {"video": video, "question": "What happens?", "chosen": answer, "rejected": "It flies."}


def encode_again(frames, file, size, quality="28"):
    with av.open(str(file), "w") as container:
        stream = container.add_stream(
            "libx264", 10, {"crf": quality, "preset": "ultrafast"}, width=size[0], height=size[1]
        )
        for _, pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(*size)))
        container.mux(stream.encode())
    return file


def test_each_set_is_read_in_its_own_format(mix):
    (mix.home / "sav").mkdir()
    region, video = write_clip(mix.home / "sav", 0), write_clip(mix.home, 1)["video"]
    released = {"source": "sav", "video": region["video"], "annotation": region["annotation"], "caption": "Right."}
    mix.add("a_released", [released], ".parquet")
    shown = {"type": "video", "text": None, "video": {"video_file": video, "start_time": 1.0, "end_time": 1.2}}
    asked = {"role": "user", "content": [shown, {"type": "text", "text": "Describe.", "video": None}]}
    mix.add("b_tarsier", [{"messages": [asked, {"role": "assistant", "content": [{"text": "", "reference": "Hm."}]}]}])
    mix.add("c_motionsight", [general(video)], ".json")
    turns = [
        {"role": r, "content": c} for r, c in zip(["user", "assistant"] * 2, ["<image>A?", "a", "B?", "b"], strict=True)
    ]
    mix.add(
        "d_llava", [{"id": "x", "image": {"bytes": noise(0).jpeg, "path": None}, "conversations": turns}], ".parquet"
    )
    first, *others = mix()
    assert [(row.pictures, row.prompts, row.answers) for row in others] == [
        (2, ("Describe.",), ("Hm.",)),
        (3, ("What happens?",), ("It slides.",)),
        (1, ("A?", "B?"), ("a", "b")),
    ]
    clip = open_clip(mix.home / "sav" / region["video"])
    track = entity_from(region["annotation"], "", clip, mix.home).track
    for grounding, changes in {
        "first_mask": (),
        "box_text": ["view.grounding=box_text"],
        "none": ["ablation=region_detail"],
    }.items():
        first, scored = mix(*changes)[0], caption_question(clip, track, View(frames=3, grounding=grounding), Prompts())
        assert (first.prompts, first.answers) == ((scored.prompt,), ("Right.",))
        assert load_strip(mix.context.tables.store, first.strip) == scored.pictures
    assert mix("ablation=general_only") == others


def test_unusable_rows_are_counted_with_their_reasons(mix):
    record = write_clip(mix.home, 0)
    video, broken = record["video"], {"frames": [{"frame_idx": 99, "bbox": [1, 1, 9, 9]}]}
    (mix.home / "broken.mp4").write_text("no video")
    faults = {
        "missing media": general("gone.mp4"),
        "broken.mp4": general("broken.mp4"),
        "no caption": general(video, " "),
        "no video or image": {"question": "2 + 2?", "answer": "4"},
        "not several": general([video, video]),
        "not valid JSON": '{"video": ',
        "should be an object": "[1]",
        "past the end": {"video": video, "annotation": broken, "caption": "Left."},
        "not a readable image": {"image": "broken.mp4", "question": "What?", "answer": "Text."},
        "no frame between": general(video) | {"start_time": 50},
    }
    mix.add("set", [general(video), *faults.values()])
    assert [row.answers for row in mix()] == [("It slides.",)]
    assert (mix.sets["set"].usable, mix.sets["set"].unusable) == (1, len(faults))
    for number, cause in enumerate(faults):
        assert cause in mix.rejected[f"set/set.jsonl, line {2 * number + 3}"]
    shutil.copy(mix.home / video, mix.home / "gone.mp4")
    assert len(mix()) == 2


def test_a_set_with_no_usable_row_stops_the_mixture(mix):
    mix.add("set", [general("gone.mp4")])
    with pytest.raises(SetupError, match=r"data\.set has no usable row.*missing media: gone\.mp4"):
        mix()


def test_sets_are_drawn_by_size_or_by_weight_and_the_draw_is_seeded(mix):
    mix.add_images("large", range(9))
    mix.add_images("small", range(9, 12))

    def drawn(rows):
        return Counter(row.dataset for row in rows for _ in range(row.copies))

    assert drawn(mix()) == {"large": 9, "small": 3}
    weights = ("data.large.weight=1", "data.small.weight=2")
    weighted = mix(*weights)
    assert drawn(weighted) == {"large": 4, "small": 8}
    assert sorted(row.copies for row in weighted) == [1, 1, 1, 1, 2, 3, 3]
    assert mix(*weights, "seed=1") != weighted == mix(*weights)
    mix(*weights)
    assert not mix.built.computed
    with pytest.raises(InputError, match=r"data\.small has no weight"):
        mix(weights[0])


def test_fractions_nest_and_the_shuffled_control_moves_every_caption(mix):
    mix.add_images("set", range(16))
    quarter, half, whole = (
        {row.example_id: row.answers for row in mix(f"data.set.fraction={f}")} for f in (0.25, 0.5, 1)
    )
    assert set() < quarter.keys() < half.keys() < whole.keys()
    shuffled = {row.example_id: row.answers for row in mix("shuffle_captions=true")}
    assert sorted(shuffled.values()) == sorted(whole.values())
    assert all(shuffled[name] != whole[name] for name in whole)


def test_validation_holds_out_the_same_content_under_every_name(mix):
    mix.add_images("one", range(4))
    mix.add_images("two", range(4))
    rows = mix("validation_share=0.5")
    held_out, trained = ({row.strip for row in rows if row.split == split} for split in ("validation", "train"))
    assert len(held_out) == len(trained) == 2


def test_no_copy_of_a_benchmarks_video_enters_whatever_its_name_or_encoding(mix):
    original = open_clip(write_benchmark(mix.home / "bench", [5]) / "clip5.mp4")
    shutil.copy(original.path, mix.home / "renamed.mp4")
    encode_again(original.read(), mix.home / "scaled.mp4", (240, 144))
    encode_again(original.read(range(4, 9)), mix.home / "trimmed.mp4", original.size)
    (mix.home / "frames").mkdir()
    for number, pixels in original.read(range(0, 12, 2)):
        Image.fromarray(pixels).save(mix.home / "frames" / f"{number}.jpg")
    (mix.home / write_clip(mix.home, 6)["video"]).rename(mix.home / "clip5.mp4")
    still = {"image": "frames/4.jpg", "question": "What?", "answer": "A square."}
    mix.add("set", [*map(general, ["clip5.mp4", "renamed.mp4", "scaled.mp4", "trimmed.mp4", "frames"]), still])
    assert len(mix()) == 6
    mix.command.configure('[benchmarks.later]\npath = "bench"')
    list(mix.open().build_prerequisites(training_mixture.prerequisites(mix.context)))
    assert no_benchmark_video(mix.context) == (
        False,
        "5 examples show a benchmark's video",
        {"benchmarks": "later", "examples found in them": 5},
    )
    assert [row.video for row in mix()] == ["clip5.mp4"]
    assert mix.sets["set"].in_benchmarks == 5
    assert all("of the benchmark later" in reason for reason in mix.rejected.values())
    assert no_benchmark_video(mix.context)[0]


def test_a_black_frame_is_no_evidence():
    black = thumbnail(np.zeros((16, 16, 3), np.uint8))
    assert Lookalikes([("dark", Likeness("", "a", black))]).match(Likeness("", "b", black)) is None


def test_real_clips_are_known_again_after_harsh_encoding_and_not_taken_for_each_other(shared, tmp_path):
    folders = sorted((shared / "samples" / "clips").glob("davis2016/JPEGImages/480p/*"))
    likenesses = {folder.name: next(likeness_of(folder)) for folder in folders}
    assert len(folders) > 1
    for folder in folders:
        copy = open_clip(encode_again(open_clip(folder).read(range(5, 9)), tmp_path / "copy.mp4", (320, 180), "32"))
        probes = Likeness("", "", b"".join(thumbnail(pixels) for _, pixels in copy.read()))
        assert Lookalikes(likenesses.items()).match(probes) == folder.name
        assert Lookalikes(pair for pair in likenesses.items() if pair[0] != folder.name).match(probes) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nothing"], "no recipe is called nothing"),
        (["new", "--preset", "fast"], "no preset is called fast"),
        (["new", "--preset", "cpu"], "has no data"),
        (["r", "--set", "recipes.r.learning_rat=1"], "Did you mean learning_rate"),
        (["r", "--set", "learning_rat=1"], "Did you mean learning_rate"),
        (["r", "--set", "batch_size=6"], "no multiple of micro_batch"),
        (["r", "--set", "vision=trained"], "cache_features needs"),
        (["r", "--set", "data.typo.fraction=1"], "no source has that name"),
        (["r", "--set", "data.set.path=gone", "--until", "training_mixture"], "no such file"),
        (["../up"], "cannot name a recipe"),
    ],
)
def test_a_mistake_is_refused_by_name(mix, arguments, cause):
    assert cause in mix.command("train", *arguments, code=2).err
