import shutil

import pytest

from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.tables import EVENTS, MEASUREMENTS, MOMENTS, EventRow, MeasurementRow, MomentRow
from motionatlas_dagster.facts import ATTRIBUTES
from motionatlas_dagster.runner.work import Stage, Unit
from motionatlas_dagster.warehouse.search import parse, vocabulary
from motionatlas_dagster.workspace import Workspace
from tests.command import Command
from tests.engine.clips import add_records, write_clip, write_source

GIVEN = {
    "toy0": [("stops", 1, 2), ("stops", 4, 5), ("turns_back", 5, 5), ("jumps", 6, 7)],
    "toy1": [("turns_back", 1, 1), ("stops", 3, 4)],
    "toy2": [("sets_off", 0.1, 0.1), ("spins", 0.3, 0.5), ("jumps", 0.6, 0.8), ("hidden", 1.4, 1.4), ("enters", 2, 2)],
}


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """The toys move to the right; their moments are made up."""
    folder = tmp_path_factory.mktemp("find")
    command = Command(folder / "home")
    command("add", "toys", write_source(folder / "toys", range(2)))
    add_records(folder / "toys", [write_clip(folder / "toys", 2) | {"label": "Toy car"}])
    command("run", "--until", "measurements", "--set", "caption.enabled=false")
    units = [Unit(name, name, "", [MomentRow(name, *each, None, 1) for each in own]) for name, own in GIVEN.items()]
    with Run(Workspace(command.home)) as run:
        run.context({"source": "toys"}).build(Stage("moments", [MOMENTS], iter, {}, units=lambda: units))
    return command


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("Jump", [("toy0", 6, 7), ("toy2", 0.6, 0.8)]),
        ("a toy car that leaps", [("toy2", 0.6, 0.8)]),
        ("sets off, then goes right", [("toy2", 0, 1.5)]),
        ("moving right, then is hidden", [("toy2", 0, 1.5)]),
        ("spinning, then jumped and entered", [("toy2", 0.3, 2)]),
        ("spins, then jumps and sets off", []),
        ("enters and spins, then jumps", []),
        ("stops", [("toy0", 1, 2), ("toy0", 4, 5), ("toy1", 3, 4)]),
        ("stops, then turns back", [("toy0", 4, 5)]),
        ("turns back then comes to a stop", [("toy1", 1, 4)]),
        ("turns back and stops", [("toy0", 4, 5), ("toy1", 1, 4)]),
        ("moves right", [("toy0", 0, 1.5), ("toy1", 0, 1.5), ("toy2", 0, 1.5)]),
        ("horizontal=left", []),
        ("someone jumps to the right", [("toy2", 0.6, 0.8)]),
        ("starts moving while heading rightwards", [("toy2", 0.1, 0.1)]),
        ("first halts, then turns around", [("toy0", 4, 5)]),
    ],
)
def test_it_finds_what_happens_in_order(command, words, found):
    hits = command("find", words, "--json").json
    assert [(hit["entity_id"], hit["start_time"], hit["end_time"]) for hit in hits] == found


def test_it_says_what_it_left_out_and_what_it_does_not_know(command):
    assert "1 of 3" in command("find", "stops", "--limit", 1).err
    assert "Did you mean: jumps" in command("find", "jumsp", code=2).err
    assert "nothing that is measured" in command("find", "'; DROP TABLE moments; --", code=2).err
    assert "nothing that is measured" in command("find", "is followed", code=2).err
    assert "no source is called" in command("find", "jumps", "others", code=2).err


def test_what_is_true_of_one_event_or_one_axis_is_not_taken_for_all(command, tmp_path):
    """It stops at the border of its two events, and falls straight down in the first."""
    command = Command(shutil.copytree(command.home, tmp_path / "home"))
    events = [EventRow("toy0", index, index * 6, index * 6 + 6, index, index + 1, "") for index in (0, 1)]
    still = {"horizontal": "none", "vertical": "none", "depth": "none", "stops": "0"}
    values = {0: still | {"vertical": "down"}, 1: still | {"start_place": "left"}}
    values[None] = {"stops": "1", "start_place": "right"}
    facts = [MeasurementRow("toy0", at, *pair, 1, None) for at, own in values.items() for pair in own.items()]
    with Run(Workspace(command.home)) as run:
        for table, rows in ((EVENTS, events), (MEASUREMENTS, facts)):
            stage = Stage(table.name, [table], iter, {}, units=lambda rows=rows: [Unit("toy0", "toy0", "", rows)])
            run.context({"source": "toys"}).build(stage)
    wanted = {"never stops": [], "stops once": [(0, 2)], "stays in place": [(1, 2)], "starts on the left": []}
    for words, spans in wanted.items():
        assert [(hit["start_time"], hit["end_time"]) for hit in command("find", words, "--json").json] == spans, words


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("raises left arm", "moment=raises (left_arm)"),
        ("lifts her right hand", "moment=raises (right_arm)"),
        ("kicks with the left foot", "moment=kicks (left_leg)"),
        ("kicks with both legs", "kicking_leg=both"),
        ("walks slowly", "moment=walks, pace=slow"),
        ("follows another", "relation=follows"),
        ("turns back twice", "reversals=2"),
    ],
)
def test_plain_phrasings_are_understood(words, meant):
    assert ", ".join(map(str, parse(words))) == meant


def test_every_listed_word_is_understood_as_listed():
    for attribute, phrases in vocabulary().items():
        for phrase in phrases:
            term = parse(phrase)[0]
            assert term.attribute == attribute and ATTRIBUTES[attribute].allows(term.value), phrase
