import pytest

from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.language.grammar import Referent
from motionatlas_dagster.language.prose import Span, describe, tell

CASES = {
    "": "",
    "stops=0 reversals=0 depth=none start_place=left end_place=left": "",
    "horizontal=none vertical=none": "",
    "horizontal=none vertical=none depth=none": "The dog stays in the same place.",
    "camera=zoom_in camera_motion=turns": "The camera zooms in.",
    "camera=zoom_in": "The camera closes in.",
    "camera=forward camera_motion=moves followed=yes": "The camera moves forward, following it.",
    "horizontal=none vertical=none depth=nearer": "The dog comes closer.",
    "horizontal=left vertical=up speed=steady": "The dog moves up and to the left at a steady pace.",
    "horizontal=left depth=farther speed=faster": "The dog moves to the left while getting farther away, speeding up.",
    "horizontal=right speed=slower stops=1": "The dog moves to the right, slowing down, and comes to a stop.",
    "depth=farther camera=forward": "The dog travels on ahead of the camera. The camera moves forward.",
    "camera=left camera_motion=moves": "The camera moves to the left.",
    "picture_vertical=down picture_horizontal=left horizontal=none": "The dog moves down in the picture.",
    "picture_horizontal=left camera=right": "The camera sweeps to the right.",
    "pace=slow speed=faster": "The dog moves about.",
    "horizontal=none vertical=none depth=none on_the_spot=yes repeats=4": (
        "The dog moves about on the spot and makes the same movement four times."
    ),
    "reversals=7 speed=steady": "The dog turns back 7 times.",
    "horizontal=right pace=slow start_place=right end_place=left camera=right": (
        "The dog moves slowly to the right. The camera sweeps to the right."
    ),
    "enters=left horizontal=right hidden=yes stops=2 leaves=top": (
        "The dog comes into view from the left and moves to the right."
        " The dog stops twice, is hidden for a while and goes out of view at the top."
    ),
}


@pytest.mark.parametrize(("measured", "text"), CASES.items())
def test_measurements_read_as_plain_sentences(measured, text):
    assert " ".join(describe(dict(pair.split("=") for pair in measured.split()), "the dog")) == text


def test_a_new_attribute_needs_only_its_entry(monkeypatch):
    entry = type(ATTRIBUTES["hidden"])("wobble", "state", "middle", {"yes": "wobbles"})
    with pytest.raises(ValueError, match="wobble"):
        describe({"wobble": "yes"}, "the dog")
    monkeypatch.setitem(ATTRIBUTES, "wobble", entry)
    (told,) = tell(Span({"wobble": "yes"}), "the dog")
    assert (told.text, told.facts) == ("The dog wobbles.", (("wobble", "yes"),))


@pytest.mark.parametrize(
    ("subject", "verb", "pronoun"),
    [
        ("the horse and its rider", "pass", "they"),
        ("the horse and rider", "pass", "they"),
        ("the two dogs", "pass", "they"),
        ("the black and white dog", "passes", "it"),
        ("the woman in jeans and boots", "passes", "she"),
        ("the fisherman", "passes", "he"),
        ("the human", "passes", "they"),
        ("the nurse", "passes", "they"),
        ("the pianist", "passes", "they"),
        ("the cowboy", "passes", "he"),
        ("the grandmother", "passes", "she"),
        ("the wrist", "passes", "it"),
        ("the caiman", "passes", "it"),
        ("the bus", "passes", "it"),
        ("the red scooter", "passes", "the scooter"),
    ],
)
def test_verbs_and_pronouns_agree_with_the_subject(subject, verb, pronoun):
    assert (Referent.named(subject).agreeing("passes"), Referent.pronoun(subject).words) == (verb, pronoun)
