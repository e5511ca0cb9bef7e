from collections import Counter

import pytest

from motionatlas_dagster.engine import checks, tables
from motionatlas_dagster.engine.tables import ConflictRow
from motionatlas_dagster.engine.verdicts import shuffled
from motionatlas_dagster.language.wording import restates
from tests.engine import simulated
from tests.engine.clips import write_source


def refereed(engine):
    return [row for row in engine.rows(tables.VERDICTS) if row.referee != "measurement"]


def narratives(engine):
    return {row.entity_id: row.text for row in engine.rows(tables.NARRATIVES)}


def pick_the_distractor(seen):
    return {"seen": "Nothing.", "choice": simulated.options_of(seen)[simulated.DISTRACTOR]}


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_winner_of_a_planted_conflict_is_told_and_the_loser_is_not(engine, provider):
    engine.run(provider=provider)
    assert len(refereed(engine)) == 2
    for verdict in refereed(engine):
        text, (loser,) = narratives(engine)[verdict.entity_id].lower(), verdict.losers
        assert verdict.winner == min(verdict.winner, loser)
        assert verdict.winner.lower() in text
        assert loser.lower() not in text
        assert all(loser not in seen.prompt for seen in engine.asked("Narrative"))


def test_the_two_rollouts_are_separate_samples_of_one_question(engine):
    engine.run()
    asked = engine.asked("EventCaption")
    assert list(Counter(seen.digest for seen in asked).values()) == [2, 2]
    assert all(seen.temperature > 0 for seen in asked)
    assert len({row.text for row in engine.rows(tables.ROLLOUTS)}) == 4


def test_the_referee_sees_the_crop_and_nothing_of_whose_claim_is_whose(engine):
    engine.run()
    crops = [seen.images for seen in engine.asked("EventCaption")]
    assert engine.asked("Choice")
    for seen in engine.asked("Choice"):
        assert seen.images in crops
        assert not any(word in str(seen.body).lower() for word in ("distractor", "rollout", "first caption", "claim_a"))


def test_the_order_of_the_options_says_nothing_of_their_roles():
    places = Counter()
    for number in range(900):
        texts = (f"It does {word} {number}." for word in ("this", "that", "neither"))
        a, b, distractor = texts
        order = shuffled(ConflictRow("toy", 0, 0, "rollouts", "parts", "What?", a, b, distractor))
        swapped = shuffled(ConflictRow("toy", 0, 0, "rollouts", "parts", "What?", distractor, a, b))
        assert [text for _, text in order] == [text for _, text in swapped]
        places.update(enumerate(role for role, _ in order))
    assert len(places) == 9
    assert all(250 < count < 350 for count in places.values())


def test_a_distractor_pick_is_discarded_with_both_claims(engine):
    write_source(engine.workspace.source("toys").path, [2, 3])
    engine.answer(Choice=pick_the_distractor)
    engine.run()
    assert [(row.picked, row.winner, len(row.losers)) for row in refereed(engine)] == [("distractor", None, 2)] * 4
    assert all("card" not in text and "wobbles" in text for text in narratives(engine).values())
    passed, wrong, figures = checks.distractor_rate(engine.context)
    assert "in 4 of 4 verdicts" in wrong
    assert (passed, figures) == (False, {"verdicts": 4, "distractor picks": 4, "rate": 1.0})


def test_conflicts_past_the_limit_are_left_out_unasked(engine):
    engine.run("bootstrap.max_conflicts=0")
    assert not engine.asked("Choice")
    assert {row.picked for row in refereed(engine)} == {"unasked"}
    assert all("card" not in text for text in narratives(engine).values())


def test_a_measurement_overrules_both_rollouts_with_no_call_and_leaves_limbs_alone(engine):
    engine.run()
    settled = [row for row in engine.rows(tables.VERDICTS) if row.referee == "measurement"]
    assert [row.losers for row in settled] == [(simulated.WRONG_WAY,)] * 2
    assert all("travels" not in seen.prompt for seen in engine.asked("Choice"))
    assert all("to the right" in seen.prompt for seen in engine.asked("EventCaption") + engine.asked("Narrative"))
    for text in narratives(engine).values():
        assert "to the right" in text
        assert "travels to the left" not in text
        assert "raises its left arm" in text


def test_each_sentence_records_its_support(engine):
    engine.run()
    support = {row.text: row.support for row in engine.rows(tables.NARRATIVE_SENTENCES) if row.entity_id == "toy0"}
    expected = {"patterned floor": "none", "to the right": "measurement", "wobbles": "both", "card": "verdict"}
    assert {words: next(support[text] for text in support if words in text) for words in expected} == expected


def test_a_synthesis_cannot_bring_refuted_claims_back(engine):
    engine.run(until="verdicts")
    losers = [row.losers[0] for row in refereed(engine)]
    relapses = [*losers, "The toy slides to the left.", "The toy has a green outline."]

    def relapse(seen):
        extra = [{"facts": [], "text": text, "starts_paragraph": False} for text in relapses]
        return {"sentences": simulated.narrative(seen)["sentences"] + extra}

    engine.answer(Narrative=relapse)
    engine.run()
    for verdict in refereed(engine):
        text = narratives(engine)[verdict.entity_id]
        assert not any(words in text for words in (verdict.losers[0], "to the left", "outline"))
    assert len(engine.rows(tables.STRUCK_SENTENCES)) == 6


@pytest.mark.parametrize(
    ("sentence", "claim", "rival", "expected"),
    [
        ("Then, raising her left hand, she turns.", "She raises her left hand.", "She raises her right hand.", True),
        ("Then she raises her right hand.", "She raises her left hand.", "She raises her right hand.", False),
        ("She steps with her left foot.", "She raises her left hand.", "She raises her right hand.", False),
        (
            "She swings her right arm, her left hand at her waist.",
            "She swings her left arm.",
            "She swings her right arm.",
            False,
        ),
        ("He jumps twice.", "He jumps.", "He jumps twice.", False),
        ("It swings from right to left.", "It swings from left to right.", "It swings from right to left.", False),
        ("Then it swings from left to right.", "It swings from left to right.", "It swings from right to left.", True),
    ],
)
def test_a_reworded_claim_is_told_from_its_rival(sentence, claim, rival, expected):
    assert restates(sentence, claim, rival) is expected


def test_the_paper_preset_measures_nothing_and_corrects_nothing(engine):
    engine.run(preset="paper")
    assert engine.rows(tables.MEASUREMENTS) == []
    assert all("measured" not in seen.prompt for seen in engine.asked("Timeline") + engine.asked("EventCaption"))
    assert ["travels to the left" in text for text in narratives(engine).values()] == [True, True]


def test_bootstrap_crop_and_global_caption_can_be_switched_off(engine):
    engine.run("bootstrap.enabled=false", "crop.enabled=false", "global_caption.enabled=false")
    assert Counter(seen.schema_name for seen in engine.server.requests) == {
        "Timeline": 2,
        "EventCaption": 2,
        "Narrative": 2,
    }
    assert {(row.x1, row.y1, row.x2, row.y2) for row in engine.rows(tables.CROPS)} == {(0, 0, 160, 96)}
    assert all("card" in text for text in narratives(engine).values())
