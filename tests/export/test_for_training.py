"""Spans, selections, splits, and the forms that other tools read."""

import json
import random
from itertools import pairwise
from types import SimpleNamespace

import av
import numpy as np
import polars as pl
import pytest

from motionatlas_dagster.bench.grounding import frames_of
from motionatlas_dagster.config.scoring import View
from motionatlas_dagster.engine.reviews.decisions import Content, Decision, Decisions, now, subject_hash
from motionatlas_dagster.engine.tables import ENTITIES
from motionatlas_dagster.engine.timeline import Clause, TimedSentence
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.export.options import Options
from motionatlas_dagster.export.overlay import _mark, _Shown
from motionatlas_dagster.export.subtitles import attributed, cues_of
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.track import Region, Track
from motionatlas_dagster.media.writer import write_video
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.training.frames import Renderer
from motionatlas_dagster.training.records import read_records
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import SourceSettings
from tests.browser import browser, page  # noqa: F401
from tests.command import Command
from tests.engine.clips import add_records, write_clip
from tests.export.conftest import build, chat

# ruff: noqa: F811

LABEL = "toy --> <b> & co"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One clip of 10 s, in which the entity is tracked from 5 s to 7 s."""
    folder = tmp_path_factory.mktemp("span")
    record = write_clip(folder, 0, frames=80, step=1)
    record["annotation"]["frames"] = record["annotation"]["frames"][40:56]
    add_records(folder, [record | {"label": LABEL}])
    command = Command(folder / "home")
    command.configure('caption.enabled = false\nfilter.threshold = 0\nscore = {frames = 8, grounding = "overlay_all"}')
    Workspace(command.home).add_source("toys", SourceSettings(path=str(folder / "records.jsonl")))
    build(command, "toys")
    command("export", "--overlay", "--fiftyone")
    return command.home / "export"


def pictures(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]


def test_rows_frames_and_clips_cover_the_track(out):
    (row,), (talk,) = pl.read_parquet(out / "*.parquet").to_dicts(), chat(out)
    assert (row["start_time"], row["end_time"]) == (5, 7)
    assert " ".join(each["text"] for each in row["sentences"]) == row["caption"]
    assert {(x["start_time"], x["end_time"], x["support"]) for x in row["sentences"]} == {(5, 7, "measurement")}
    assert all(" ".join(clause["text"] for clause in x["clauses"]) == x["text"] for x in row["sentences"])
    assert ("horizontal", "right", 5, 7) in {tuple(fact.values())[:4] for fact in row["facts"]}
    whole, clip = pictures(out / "videos/toys/clip0.mp4"), pictures(out / row["clip"])
    assert [np.argmin([abs(each - frame).mean() for frame in whole]) for each in clip] == list(range(40, 56))
    assert len(talk["images"]) == 8
    assert all((pictures(out / name)[0] @ [-1, 1, -1]).max() > 200 for name in talk["images"])
    assert json.loads((out / "dataset_info.json").read_text())["motionatlas"]["file_name"] == "chat.jsonl"


def test_a_clip_of_variable_rate_lasts_to_its_last_picture(tmp_path):
    times = np.cumsum([0] + [0.04] * 5 + [0.2] * 9)
    with (tmp_path / "clip.mp4").open("wb") as file:
        write_video(((time, np.zeros((33, 47, 3), np.uint8)) for time in times), 8, file)
    with av.open(str(tmp_path / "clip.mp4")) as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(times)
        assert video.duration / av.time_base > times[-1]


def test_a_cue_names_its_entity_once():
    assert attributed("the red car", "The red car stops.") == "The red car stops."
    assert attributed("the red car", "The red cart stops.") == "the red car: The red cart stops."


def test_a_clause_is_timed_and_subtitled_from_when_it_happens(tmp_path):
    """It rests for 3 s and then goes right, all in one event."""
    record = write_clip(tmp_path, 0, frames=56, step=0)
    for frame in record["annotation"]["frames"][24:]:
        frame["bbox"][0::2] = (x + 3 * (frame["frame_idx"] - 24) for x in frame["bbox"][0::2])
    add_records(tmp_path, [record])
    command = Command(tmp_path / "home")
    command.configure("caption.enabled = false\nfilter.threshold = 0\nevents.max_events = 1")
    Workspace(command.home).add_source("toys", SourceSettings(path=str(tmp_path / "records.jsonl")))
    build(command, "toys")
    command("export", "--no-chat")
    (row,) = pl.read_parquet(command.home / "export/*.parquet").to_dicts()
    (clause,) = (each for sentence in row["sentences"] for each in sentence["clauses"] if "sets off" in each["text"])
    assert (clause["start_time"], clause["end_time"]) == (pytest.approx(3, abs=0.3), 7)
    cues = (command.home / "export/subtitles/toys/clip0.mp4.vtt").read_text().split("\n\n")
    assert [cue[:12] for cue in cues if "sets off" in cue] == [f"00:00:{clause['start_time']:06.3f}"]


def test_a_sentence_that_runs_over_two_cues_ends_the_first_and_is_seen_to_go_on():
    cut = Clause("It moves left,", 0, 4, ""), Clause("stops and turns back.", 4, 9, "")
    sentences = [TimedSentence("", 0, 9, "", cut), TimedSentence("It is walking.", 0, 4, "", ())]
    cues = cues_of(SimpleNamespace(start_time=0, end_time=10, sentences=sentences))
    assert [cue.text for cue in cues] == ["It is walking. It moves left …", "… stops and turns back."]


@pytest.mark.parametrize("whole", ["It passes a sign, “Stop.”", "它向左移动。", "It halts (twice!)"])
def test_a_whole_sentence_gets_no_dots_however_it_ends(whole):
    sentences = [TimedSentence(whole, 0, 4, "", ()), TimedSentence("It stops.", 4, 9, "", ())]
    cues = cues_of(SimpleNamespace(start_time=0, end_time=10, sentences=sentences))
    assert [cue.text for cue in cues] == [whole, "It stops."]


def test_cues_say_each_clause_once_and_one_after_another():
    rng = random.Random(0)
    for _ in range(300):
        times = [0, 0, 10, 10, *(rng.uniform(0, 10) for _ in range(3))]
        words, sentences = (f"w{number}" for number in range(99)), []
        for _ in range(rng.randint(1, 5)):
            own = [Clause(next(words), *sorted(rng.sample(times, 2)), "") for _ in range(rng.randint(1, 3))]
            sentences.append(TimedSentence("", 0, 10, "", tuple(own)))
        cues = cues_of(SimpleNamespace(start_time=0, end_time=10, sentences=sentences))
        said = [word for cue in cues for word in cue.text.split() if word != "…"]
        assert sorted(said) == sorted(each.text for sentence in sentences for each in sentence.clauses)
        assert all(0 <= cue.start_time <= cue.end_time - 1.49 and cue.end_time <= 10 for cue in cues)
        partial = [cue for cue in cues if cue.end_time - cue.start_time < 10]
        assert all(a.end_time <= b.start_time for a, b in pairwise(partial))


def test_an_edit_is_a_persons_even_when_the_words_beneath_it_have_changed(command):
    store = Workspace(command.home).store
    entity, seen = next(Tables(store).rows(ENTITIES, {"source": "blocks"})), Content("Earlier words.")
    subject = {"kind": "narrative", "subject_id": "toy0", "subject_hash": subject_hash(entity, seen), "seen": seen}
    edit = {"action": "edit", "edit": Content("It slides."), "decided_at": now()}
    Decisions(store, "blocks").record(Decision(video=entity.video, entity_id="toy0", **subject, **edit))
    build(command, "blocks")
    command("export", "blocks", "--no-chat")
    (row,) = pl.read_parquet(command.home / "export/captions-*.parquet").to_dicts()
    assert (row["review"], [each["support"] for each in row["sentences"]]) == ("stale", ["person"])


def test_at_least_four_fifths_of_the_frames_show_the_entity():
    rng = random.Random(0)
    for _ in range(300):
        stride, start, visible = rng.choice([1, 1, 5]), rng.randrange(500), set()
        for _ in range(rng.randint(1, 4)):
            length = rng.randint(3, 40) * stride
            visible |= set(range(start, start + length + 1))
            start += length + stride * rng.randint(5, 300)
        marked = {frame: Region((0, 0, 1, 1), 1) for frame in visible if (frame - min(visible)) % stride == 0}
        absent = set(range(min(visible), max(visible), stride)) - visible if rng.random() < 0.5 else set()
        frames = frames_of(Track((9, 9), marked, frozenset(absent)), wanted := rng.choice([2, 8, 16, 64]))
        assert len(set(frames) & visible) >= 0.8 * len(frames)
        assert (frames[0], frames[-1]) == (min(visible), max(visible))
        assert min(wanted, len(visible)) <= len(set(frames)) == len(frames) <= wanted


def test_a_browser_reads_the_subtitles_as_they_were_meant(out, page):
    cues = page.evaluate(
        """async (text) => {
            const [video, track] = ["video", "track"].map((tag) => document.createElement(tag));
            track.src = URL.createObjectURL(new Blob([text], { type: "text/vtt" }));
            video.append(track);
            track.track.mode = "hidden";
            await new Promise((resolve) => (track.onload = track.onerror = resolve));
            return [...track.track.cues].map((cue) => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent]);
        }""",
        (out / "subtitles/toys/clip0.mp4.vtt").read_text(),
    )
    assert cues == [[5, 7, pl.read_parquet(out / "*.parquet")["caption"][0]]]
    assert LABEL in cues[0][2]


def test_the_overlay_outlines_the_entity_and_writes_under_the_picture_in_its_colour(out):
    frames = pictures(out / "overlays/toys/clip0.mp4.mp4")
    coloured = abs(frames[0] - (255, 214, 10)).sum(axis=2) < 90
    assert len(frames) == 16 and coloured[576:].sum() > 100
    assert coloured[220:350, 358:362].any(axis=1).mean() > 0.9


@pytest.mark.parametrize("top", [0, 100])
def test_no_name_in_an_overlay_hides_another(top):
    track = Track((300, 200), {0: Region((140, top, 160, top + 5), 100)}, frozenset())
    shown = [
        _Shown(SimpleNamespace(name="x" * 30, track=track, sentences=[], start_time=0, end_time=1), n) for n in range(3)
    ]
    _mark(picture := np.zeros((200, 300, 3), np.uint8), dict.fromkeys(shown, 0), (300, 200))
    assert [(picture[:, 40:130] == each.colour).all(axis=2).any(axis=1).sum() for each in shown] == [18] * 3


def test_fiftyone_gets_frames_from_one_and_boxes_as_shares(out):
    (entry,) = json.loads((out / "fiftyone/manifest.json").read_text())["index"]
    labels = json.loads((out / "fiftyone" / entry["labels"]).read_text())
    assert (out / "fiftyone" / entry["data"]).is_file()
    assert labels["frames"]["41"]["objects"]["objects"][0]["bounding_box"]["top_left"] == {"x": 60 / 160, "y": 36 / 96}
    assert labels["events"]["events"][0]["support"] == {"ranges": [[41, 56]]}


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("media_type = 'frame_dir'", ["blocks/toy0"]),
        ("end_time - start_time < 1.4", ["blocks/toy0"]),
        ("source = 'toys' AND entity_id IN (SELECT entity_id FROM motion) AND video LIKE '%1.mp4'", ["toys/toy1"]),
        ("select entity_id from entities where entity_id = 'toy0'", ["blocks/toy0", "toys/toy0"]),
        ("WHERE source = 'blocks' AND caption <> '; --'; -- mine", ["blocks/toy0"]),
        (
            "-- Mine.\nSELECT source AS Source, entity_id AS ENTITY_ID FROM motion WHERE source = 'blocks';",
            ["blocks/toy0"],
        ),
    ],
)
def test_where_selects(command, where, ids):
    command("export", "--no-chat", "--where", where)
    assert sorted(pl.read_parquet(command.home / "export/*.parquet")["id"]) == ids
    assert len(list(command.home.glob("export/videos/*/*"))) == len(ids)


def test_a_bad_selection_or_share_is_refused_and_leaves_the_last_export(command):
    command("export", "--no-chat")
    for option, value, message in [
        ("--where", "colour = 1", "colour"),
        ("--where", 'label = "dog"', "single quotes"),
        ("--where", " ", "it is empty"),
        ("--where", "false", "None meets --where"),
        ("--where", "SELECT 1", "no column entity_id"),
        ("--shares", "80,20", "three numbers"),
    ]:
        assert message in command("export", option, value, code=2).err
    assert len(pl.read_parquet(command.home / "export/*.parquet")) == 3


def test_splits_have_their_shares_and_the_test_set_is_stable():
    usual, other = ([Options(shares=shares).split_of(str(n)) for n in range(5000)] for shares in ((8, 1, 1), (6, 3, 1)))
    assert [usual.count(name) / 5000 for name in ("train", "validation", "test")] == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.02
    )
    assert [name == "test" for name in usual] == [name == "test" for name in other]


def test_datasets_loads_splits_that_share_no_video_even_across_sources(command, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    add_records(tmp_path / "toys", [write_clip(tmp_path / "toys", number) for number in range(2, 8)])
    command("add", "twins", tmp_path / "toys/records.jsonl")
    for name in ("toys", "twins"):
        build(command, name)
    result = command("export", "toys", "twins", "--shares", "1,1,1", "--json").json
    loaded = datasets.load_dataset(str(command.home / "export"), cache_dir=tmp_path / "cache")
    assert {name: len(rows) for name, rows in loaded.items()} == result["splits"] and len(loaded) > 1
    assert sum(len(set(rows["video"])) for rows in loaded.values()) == 8
    for name, rows in loaded.items():
        talks = (command.home / f"export/chat-{name}.jsonl").read_text().splitlines()
        assert [json.loads(line)["id"] for line in talks] == list(rows["id"])
    assert "16 videos, 16 entities" in command("add", "again", command.home / "export").out


def test_training_shows_an_exported_row_over_its_track_and_refuses_times_that_cut_it(out):
    ((_, record),) = read_records(out / "captions-00000.parquet")
    renderer, clip = Renderer(None, View(frames=4), out, 1, 0), open_clip(out / "videos/toys/clip0.mp4")
    assert renderer._shot(clip, record).frames == [40, 45, 50, 55]
    assert renderer._shot(clip, record.model_copy(update={"seconds": (None, None)})).frames == [0, 26, 40, 52, 79]
    with pytest.raises(InputError, match="beyond the stretch"):
        renderer._shot(clip, record.model_copy(update={"seconds": (5, 6)}))
