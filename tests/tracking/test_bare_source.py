"""Bare videos through the commands and the stages."""

import json

import pytest

import motionatlas_dagster
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.finding import segments, stages
from motionatlas_dagster.engine.finding.tables import SHOTS
from motionatlas_dagster.engine.pipeline import build_all
from motionatlas_dagster.engine.reviews.corrections import WRONG, Correction, Corrections
from motionatlas_dagster.engine.tables import CAPTION_DATASET, ENTITIES, TRACKS
from motionatlas_dagster.errors import InputError, MotionAtlasError, RunStopped
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.runner.workers import Inline
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides
from tests.command import Command
from tests.engine.clips import write_source
from tests.sources.fixtures import mask, save
from tests.tracking.bare import along, darting, scene, write

SOURCE = {"source": "clips"}
SMALL = ("caption.enabled=false", "detect.max_pixels=36864")


def dog():
    return scene(0, 17, [along("dog", 10, 50, 8, 17)])


def pets():
    return scene(1, 25, [along("dog", 10, 50, 6, 25), along("cat", 200, 100, -6, 25), along("cat", 120, 5, 0, 25)])


class Bench:
    def __init__(self, folder):
        self.videos, self.command = folder / "videos", Command(folder / "home")
        self.workspace = Workspace(self.command.home)

    def add(self):
        return self.command("add", "clips", self.videos).out

    def build(self, *settings, until="entities", pilot=None):
        with Run(self.workspace, Overrides(assignments=(*SMALL, *settings)), pilot, workers=Inline()) as run:
            return {name: built.tasks for name, built in build_all(run.context(SOURCE), until).items()}

    @property
    def tables(self):
        return Tables(self.workspace.store)

    def entities(self):
        items = self.tables.items([ENTITIES, TRACKS], SOURCE)
        return {item.id: (item.one(ENTITIES), Track.from_json(item.one(TRACKS).regions)) for item in items}

    def spans(self):
        return {name: track.span for name, (_, track) in self.entities().items()}

    def reasons(self, stage, status="rejected"):
        return {entry.item: entry.reason for entry in self.tables.entries(stage, SOURCE, status)}


@pytest.fixture
def bench(tmp_path, detector):
    return Bench(tmp_path)


@pytest.fixture
def short_segments(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_SECONDS", 3.2)
    monkeypatch.setattr(stages, "STRETCH_SECONDS", 2)


def test_a_folder_of_videos_is_captioned_and_a_threshold_never_detects_again(bench, detector):
    write(bench.videos / "a.mp4", dog())
    write(bench.videos / "day 2/b.MP4", pets())
    save(bench.videos / "broken.mp4", "not a video")
    assert "videos layout, 3 videos, 5 s, 1 problem" in bench.add()
    flags = [part for setting in SMALL for part in ("--set", setting)]
    planned = {step["asset"]: step for step in bench.command("plan", "--json", *flags).json["stages"]}
    assert planned["detections"]["seconds"] > 0 and planned["narratives"]["entities"] > 0 and not detector

    assert "broken" in bench.command("run", *flags).err and len(detector) == 12
    texts = {row["entity_id"]: row["caption"] for row in bench.command.sql("FROM caption_dataset")}
    assert sorted(texts) == ["a:1", "day 2/b:1", "day 2/b:3"]
    assert "dog" in texts["a:1"] and "right" in texts["a:1"] and "left" in texts["day 2/b:3"]
    assert not bench.command("plan", "--json", *flags).json["computed"]
    changed = bench.command("plan", "--json", *flags, "--set", "detect.threshold=0.8").json
    assert [asset for asset, _ in changed["computed"]][:2] == ["found_tracks", "entities"]
    due = {step["asset"]: step["entities"] for step in changed["stages"]}
    assert due["caption_dataset"] == due["narratives"] > 0

    (bench.videos / "a.mp4").touch()
    tasks = bench.build("detect.threshold=0.8")
    assert (tasks["shots"], tasks["detections"], tasks["found_tracks"], len(detector)) == (0, 0, 2, 12)


@pytest.mark.parametrize("divided", [False, True])
def test_clips_joined_with_cuts_give_the_entities_of_the_clips_alone(bench, divided, request):
    if divided:
        request.getfixturevalue("short_segments")
    write(bench.videos / "a.mp4", dog())
    write(bench.videos / "b.mp4", pets())
    write(bench.videos / "joined.mp4", dog(), pets())
    bench.add()
    bench.build()

    def boxes(video, offset=0):
        tracks = (track for row, track in bench.entities().values() if row.media == video)
        return [[(frame + offset, track.regions[frame].box) for frame in track.frames] for track in tracks]

    assert len(boxes("joined.mp4")) == 4
    assert sorted(boxes("joined.mp4")) == sorted(boxes("a.mp4") + boxes("b.mp4", 17))
    videos = {row.video for row, _ in bench.entities().values() if row.media == "joined.mp4"}
    assert videos == ({"joined@0", "joined@17"} if divided else {"joined"})
    starts = {
        row.start_frame for row in bench.tables.rows(SHOTS, SOURCE) if row.video == "joined" and not row.continued
    }
    assert starts == {0, 17}


def test_a_long_video_resumes_where_it_stopped_and_a_failure_takes_no_caption(bench, short_segments, monkeypatch):
    write(bench.videos / "long.mp4", dog(), pets(), dog())
    bench.add()
    real, begun = stages.detections_in, []

    def dies_at_the_third(*given):
        if len(begun) == 2:
            raise RunStopped("killed")
        begun.append(given)
        return real(*given)

    with monkeypatch.context() as patch, pytest.raises(RunStopped):
        patch.setattr(stages, "detections_in", dies_at_the_third)
        bench.build()
    assert bench.build(until="caption_dataset")["detections"] == 1

    def fails(*_):
        raise MotionAtlasError("out of reach")

    monkeypatch.setattr(stages, "cuts_in", fails)
    bench.build("detect.end=100", until="caption_dataset")
    assert [row.outdated for row in bench.tables.rows(CAPTION_DATASET, SOURCE)] == [True] * 4


def test_a_still_picture_or_an_empty_scene_is_rejected_with_its_reason(bench):
    write(bench.videos / "still.mp4", scene(0, 1, []))
    write(bench.videos / "empty.mp4", scene(0, 9, []))
    bench.add()
    bench.build()
    assert "too short" in bench.reasons("shots")["still"] and "nothing" in bench.reasons("found_tracks")["empty"]


def test_a_pilot_detects_in_only_as_many_videos(bench):
    for name in "abc":
        write(bench.videos / f"{name}.mp4", dog())
    bench.add()
    assert bench.build(pilot=1)["detections"] == 1 and len(bench.entities()) == 1
    assert bench.build()["detections"] == 2 and len(bench.entities()) == 3


def test_an_annotated_source_has_no_finding_and_windows_only_by_its_setting(bench):
    write_source(bench.videos, [0], frames=24, step=4)
    bench.add()
    assert list(bench.build()) == ["entities"] and bench.spans() == {"toy0": (0, 24)}
    bench.build("track.window=1.2")
    assert bench.spans() == {"toy0@0": (0, 8), "toy0@8": (8, 16), "toy0@16": (16, 24)}


def test_a_reviewers_corrections_follow_the_track_and_not_its_number(bench):
    write(bench.videos / "b.mp4", pets())
    bench.add()
    bench.build()
    corrections, before = Corrections(bench.workspace.store, "clips"), bench.entities()
    corrections.record(Correction.of(*before["b:1"], "wrong"))
    corrections.record(Correction.of(*before["b:3"], "cut", 10))
    with pytest.raises(InputError, match="less than two frames"):
        Correction.of(*before["b:3"], "cut", 24)
    assert bench.build()["found_tracks"] == 0 and bench.reasons("entities") == {"b:1": WRONG}
    assert bench.spans() == {"b:2": (0, 25), "b:3@0": (0, 10), "b:3@10": (10, 25)}

    corrections.record(Correction.of(*bench.entities()["b:3@10"], "cut", 18))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "check_labels", lambda _: None)
        bench.build("detect.labels=cat")
    assert bench.spans() == {"b:1": (0, 25), "b:2@0": (0, 10), "b:2@10": (10, 18), "b:2@18": (18, 25)}
    assert "fits no track now" in bench.reasons("entities")["b:1 (correction)"]

    corrections.record(Correction.of(*before["b:1"], "withdraw"))
    bench.build()
    assert "b:1" in bench.spans() and not bench.reasons("entities")


@pytest.mark.parametrize(
    ("name", "content", "bare"),
    [
        ("README.txt", "Filmed on 3 May 2024, 1920 x 1080.", True),
        ("a.info.json", {"title": "A dog", "width": 256, "height": 144, "fps": 8, "duration": 2}, True),
        ("index.csv", "file,title,seconds\na.mp4,A dog,2\n", True),
        ("a.png", mask(0), True),
        ("a.csv", "t,who,x,y,w,h\n0,1,1,1,5,5\n", False),
        ("labels.json", {"frames": [{"bbox": [1, 2, 3, 4]}]}, False),
        ("annotations.xml", "", False),
        ("tracks.pkl", "x", False),
    ],
)
def test_annotations_that_cannot_be_read_are_never_passed_over(bench, name, content, bare):
    write(bench.videos / "a.mp4", dog())
    save(bench.videos / name, content)
    said = bench.command("add", "clips", bench.videos, code=0 if bare else 2)
    assert "videos layout" in said.out if bare else "--format videos" in said.err
    assert "1 video," in bench.command("add", "clips", bench.videos, "--format", "videos").out


def test_caption_needs_no_mark_and_takes_a_class_and_a_time_range(bench, detector, tmp_path):
    video = write(tmp_path / "clip.mp4", dog(), pets())
    model = save(tmp_path / "model/config.json", json.dumps({"id2label": {0: "dog", 1: "cat"}})).parent
    given = {"home": bench.command.home, "settings": [*SMALL, f"detect.model={model}"]}
    everything = motionatlas_dagster.caption(video, **given)
    assert list(everything.narratives) == list(everything.tracks) == ["clip:1", "clip:2", "clip:4"]
    assert "too little motion" in everything.rejections["clip:3"]
    shown = len(detector)
    cats = motionatlas_dagster.caption(video, label="Cat", **given)
    assert len(cats.narratives) == 1 and "cat" in cats.text and "left" in cats.text and len(detector) == shown

    flags = [part for setting in given["settings"] for part in ("--set", setting)]
    late = bench.command("caption", video, "--label", "dog", "--start", "0:03", "--end", "5", "--json", *flags).json
    with open(late["records"]) as records:  # noqa: PTH123
        assert [frame["frame_idx"] for frame in json.load(records)["annotation"]["frames"]] == list(range(24, 40))
    assert "Did you mean dog?" in bench.command("caption", video, "--label", "red dog", *flags, code=2).err
    assert "no cat was found" in bench.command("caption", video, "--label", "cat", "--end", "2", *flags, code=2).err
    assert "fewer than two frames" in bench.command("caption", video, "--start", "9", code=2).err


def test_a_mark_is_followed_only_within_the_time_range(tmp_path, tracker):
    video = write(tmp_path / "clip.mp4", dog())
    given = {"home": tmp_path / "home", "settings": SMALL}
    result = motionatlas_dagster.caption(video, box=(42, 50, 24, 24), start=0.5, end=1.5, **given)
    assert result.tracks["clip:1"].span == (4, 12) and result.tracks["clip:1"].regions[11].box[0] == 98


def test_a_thing_that_could_not_be_followed_is_a_rejection_and_the_rest_goes_on(bench):
    write(bench.videos / "a.mp4", scene(5, 25, [darting("dog", 25), along("cat", 10, 115, 6, 25)]))
    write(bench.videos / "alone.mp4", scene(5, 25, [darting("dog", 25)]))
    bench.add()
    bench.build()
    assert bench.spans() == {"a:1": (0, 25)}
    reasons = bench.reasons("found_tracks")
    assert reasons.keys() == {"a:dog@0", "alone"}
    assert all("followed for long enough: dog, from 0.0 to 3.0 s. Try a higher" in each for each in reasons.values())


def test_one_clip_in_which_nothing_is_captioned_names_what_could_not_be_followed(bench):
    video = write(bench.videos / "a.mp4", scene(5, 25, [darting("dog", 25), along("cat", 10, 115, 0, 25)]))
    with pytest.raises(InputError, match=r"(?s)long enough: dog.*too little motion"):
        motionatlas_dagster.caption(video, settings=SMALL, home=bench.command.home)
