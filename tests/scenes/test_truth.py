from collections import Counter
from dataclasses import replace

import pytest

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.scenes.captions import PHRASES, captions_for
from motionatlas_dagster.scenes.plots import PLOTS
from motionatlas_dagster.scenes.script import Camera, Look, Pillar, Script, Step
from motionatlas_dagster.scenes.suite import script_for
from motionatlas_dagster.scenes.truth import UNDEFINED, span_truth, truth_of


def scene(*steps, start=(-0.3, 0.1), **more):
    return Script(0, "suite", "test", (480, 270), 10, Look("red", "ball", 0.05), steps, start, **more)


@pytest.mark.parametrize(
    ("script", "scripted"),
    [
        (scene(Step(30, 0.5)), {"horizontal": "right", "speed": "steady", "camera": "still"}),
        (scene(Step(30, dy=-0.2, pace="slower")), {"vertical": "up", "speed": "slower", "camera": "still"}),
        (scene(Step(30, growth=0.5)), {"depth": "farther", "camera": "still"}),
        (scene(Step(20, 0.4), Step(20)), {"horizontal": "right", "stops": "1", "camera": "still"}),
        (scene(Step(20), Step(20, 0.4)), {"horizontal": "right", "camera": "still"}),
        (scene(Step(20, 0.4), Step(20, -0.4)), {"reversals": "1", "speed": "steady", "camera": "still"}),
        (scene(Step(40, hops=2, hop_height=0.2)), {"reversals": "3", "camera": "still"}),
        (scene(Step(30, -0.5)), {"horizontal": "left", "speed": "steady", "leaves": "left", "camera": "still"}),
        (
            scene(Step(30, -0.6), start=(0.7, 0)),
            {"horizontal": "left", "speed": "steady", "enters": "right", "camera": "still"},
        ),
        (
            scene(Step(30, 0.6, pace="faster"), camera=Camera(follows=True), pillar=Pillar(0, 0.1)),
            {"horizontal": "right", "speed": "faster", "camera": "right", "hidden": "yes"},
        ),
        (
            scene(Step(30), start=(0, 0), camera=Camera(zoom=1.5)),
            {"horizontal": "none", "vertical": "none", "depth": "none", "camera": "zoom_in"},
        ),
    ],
)
def test_truth_matches_cases_worked_out_by_hand(script, scripted):
    assert truth_of(script).whole.scripted == scripted


def test_a_trip_there_and_back_has_a_direction_only_in_its_parts():
    script = scene(Step(20, 0.4), Step(20, -0.4))
    truth = truth_of(script)
    assert truth.whole.facts["horizontal"].value == UNDEFINED
    assert not any(map(truth.whole.facts["horizontal"].allows, ("left", "right", "none", UNDEFINED)))
    assert [event.values["horizontal"] for event in truth.events] == ["right", "left"]
    assert span_truth(script, 0, 22).values["horizontal"] == "right"


def test_place_is_in_the_picture_while_travel_is_in_the_scene():
    whole = truth_of(scene(Step(30), start=(0, 0), camera=Camera(dx=0.6))).whole.values
    assert (whole["horizontal"], whole["start_place"], whole["end_place"]) == ("none", "right", "left")


def test_a_place_on_the_line_between_thirds_allows_both_neighbours_only():
    fact = truth_of(scene(Step(30), start=(-1 / 6, 0))).whole.facts["start_place"]
    assert [fact.allows(place) for place in ("left", "centre", "right")] == [True, True, False]


def test_every_travel_in_the_suite_is_plain_and_only_entrances_cross_the_edge():
    for seed in range(10 * len(PLOTS)):
        script = script_for(seed)
        truth = truth_of(script)
        assert (script.in_view != (0, script.frame_count)) == (script.plot in ("enter", "leave", "cross"))
        assert ("hidden" in truth.whole.scripted) == (script.plot == "pass_behind")
        for step, event in zip(script.steps, truth.events, strict=True):
            moves = {"horizontal": step.dx, "vertical": step.dy, "depth": step.growth - 1}
            assert all(event.scripted[name] != "none" for name, amount in moves.items() if amount), seed
            assert step.pace == "steady" or event.scripted["speed"] == step.pace


def test_the_suite_favours_no_direction():
    counts = Counter(fact for seed in range(460) for fact in truth_of(script_for(seed)).whole.scripted.items())
    assert 0.8 < counts["horizontal", "left"] / counts["horizontal", "right"] < 1.25
    assert len({value for name, value in counts if name == "camera"}) == 7


def test_simple_scenes_deal_the_four_directions_in_turn():
    told = [truth_of(script_for(seed, "simple")).whole.scripted for seed in range(8)]
    assert [facts.get("horizontal") or facts["vertical"] for facts in told] == ["left", "right", "up", "down"] * 2


def test_an_unknown_style_is_refused():
    with pytest.raises(InputError, match="suite, demo, simple"):
        script_for(0, "fancy")


@pytest.mark.parametrize("wording", PHRASES)
def test_a_reversed_caption_is_the_true_caption_of_the_mirrored_scene(wording):
    there = scene(Step(20, 0.5, pace="faster"), Step(20), camera=Camera(dx=0.1))
    back = replace(there, steps=(Step(20, -0.5, pace="slower"), Step(20)), start=(0.3, 0.1), camera=Camera(dx=-0.1))
    first, second = (captions_for(truth_of(script), wording) for script in (there, back))
    assert first.true != second.true
    assert (first.reversed, second.reversed) == (second.true, first.true)


@pytest.mark.parametrize("wording", PHRASES)
def test_every_plot_has_captions_and_long_ones_keep_the_facts(wording):
    for seed in range(3 * len(PLOTS)):
        short, long = (captions_for(truth_of(script_for(seed)), wording, long=long) for long in (False, True))
        assert "{" not in short.true + long.empty
        assert all(sentence in long.true for sentence in short.true.split(". "))
        assert len(long.true.split()) > 120


def test_the_two_wordings_share_no_phrase():
    tuning, held_out = ({phrase for group in phrases.values() for phrase in group} for phrases in PHRASES.values())
    assert not tuning & held_out
    assert PHRASES["tuning"].keys() == PHRASES["held_out"].keys()
