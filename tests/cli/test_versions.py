"""Pilots, versions, `diff`, `restore`, `model` and the money spent, against the simulated model."""

import shutil
import tarfile
from pathlib import Path

import pytest

from motionatlas_dagster.context import Run
from motionatlas_dagster.context.prompts import built_in_prompts
from motionatlas_dagster.engine import versions
from motionatlas_dagster.engine.reviews.decisions import Content, Decision, Decisions, now, subject_hash
from motionatlas_dagster.engine.tables import ENTITIES
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from tests.command import Command
from tests.engine import simulated
from tests.engine.clips import write_source
from tests.server import Server

PRICES = '[prices."openai:simulated"]\ninput = 2\noutput = 10'
PLAIN = "--set", "caption.enabled=false"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Version 1 is paid for, and version 2, which replaced it, is of measurements alone."""
    folder = tmp_path_factory.mktemp("versions")
    command = Command(folder / "home")
    command("add", "toys", write_source(folder / "toys", range(3)))
    command.configure(PRICES)
    with Server(simulated.answer) as server:
        paid = command("run", "--model", server.model("openai"))
        before = captions(command)
        command("run", *PLAIN)
        yield command, server, paid, before


@pytest.fixture
def command(built, tmp_path):
    return Command(shutil.copytree(built[0].home, tmp_path / "home"))


def captions(command):
    return {row["entity_id"]: row["caption"] for row in command.sql("FROM caption_dataset")}


def test_a_run_prints_what_the_server_billed_and_sql_has_the_total(built):
    command, server, paid, _ = built
    usd = (2 * server.tokens["input"] + 10 * server.tokens["output"]) / 1e6
    assert f"Spent ${usd:.4f}." in paid.out
    assert command.sql("FROM spending") == [{"calls": server.calls, "usd": pytest.approx(usd)}]
    assert [(each["usd"], each["in_force"]) for each in command("versions", "--json").json] == [
        (pytest.approx(usd), False),
        (0, True),
    ]


def test_diff_shows_both_sides_as_text_and_as_a_page(built, command, tmp_path):
    shown = command("diff", "toys", "--out", tmp_path / "diff.html").out
    assert built[3]["toy0"].splitlines()[0] in shown and captions(command)["toy0"] in shown
    assert "caption.enabled" in shown and "3 of those differ" in shown
    page = (tmp_path / "diff.html").read_text()
    assert page.count("data:image/webp") == 3 and "<del>" in page and "127.0.0.1" not in page
    first, second = command("diff", "toys", 2, 1, "--json").json["figures"]
    assert (first["calls"], second["calls"]) == (0, built[1].calls)
    assert "no version 7. There are: 1, 2" in command("diff", "toys", 7, code=2).err


def test_restore_brings_paid_captions_back_after_a_clean_keeps_reviews_and_lasts(built, command):
    _, server, _, before = built
    store, calls = Workspace(command.home).store, server.calls
    entity = next(row for row in Tables(store).rows(ENTITIES, {"source": "toys"}) if row.entity_id == "toy1")
    seen = Content(captions(command)["toy1"])
    subject = {"kind": "narrative", "subject_id": "toy1", "subject_hash": subject_hash(entity, seen), "seen": seen}
    edit = Decision(
        video=entity.video, entity_id="toy1", **subject, action="edit", edit=Content("Mine."), decided_at=now()
    )
    Decisions(store, "toys").record(edit)
    command("clean", "--older-than", 0)
    shutil.rmtree(command.home / "replies")
    assert "models.captioner" in command("restore", "toys", 1).err
    assert captions(command) == before | {"toy1": "Mine."}
    command("run")
    assert (captions(command), server.calls) == (before | {"toy1": "Mine."}, calls)


def test_a_pilot_is_a_version_and_replacing_a_model_says_how_to_go_back(built, command):
    model = built[1].model("openai")
    command("restore", "toys", 1)
    result = command("run", "--pilot", 1, "--model", model.replace("simulated", "other"))
    assert "motionatlas restore toys 1" in result.err and "not known" in result.out
    listed = command("versions", "toys", "--json").json
    assert [(each["narratives"], each["pilot"]) for each in listed] == [(3, None), (3, None), (1, 1)]
    assert command("diff", "toys", 1, "--json").json["shared"] == 1
    assert "Only part of toys is measured" in command("find", "moves right").err
    assert "2 captions of toys are from before a pilot" in command("export", "--no-chat").err
    command("versions", "toys", "--forget", 2)
    assert [each["number"] for each in command("versions", "--json").json] == [1, 3]


def test_restore_brings_back_prompts_for_its_source_alone_and_loses_none(built, command):
    server, folder = built[1], command.home / "prompts"
    (folder / "toys").mkdir(parents=True)

    def restored(number):
        result = command("restore", "toys", number)
        assert "would still build" not in result.err
        return result.err

    restored(1)
    (folder / "synthesis.j2").write_text(ours := built_in_prompts()["synthesis.j2"].read_text() + '{% include "_x" %}')
    (folder / "_x").write_text("Be brief.")
    assert command("run", "--json").json["usd"] > 0
    assert command("diff", "toys", 1, "--json").json["settings"].keys() == {"synthesis.j2", "_x"}
    command("export", "--no-chat")
    assert "not the built-in ones: _x, synthesis.j2" in (command.home / "export/README.md").read_text()
    (folder / "_x").write_text("Never run.")
    assert "toys/synthesis.j2" in restored(1)
    (folder / "toys/synthesis.j2").write_text("Nor this.")
    restored(3)
    calls = server.calls
    shutil.rmtree(command.home / "replies")
    command("run")
    assert server.calls == calls
    assert {path.name: path.read_text() for path in folder.glob("*") if path.is_file()} == {
        "synthesis.j2": ours,
        "_x": "Never run.",
    }
    assert sorted(path.read_text() for path in folder.glob("toys/*")) == ["Be brief.", "Nor this."]


def test_a_card_gives_the_settings_that_made_the_captions_without_being_told_them(command):
    assert command("export", "--no-chat", "--json").json["warnings"] == []
    assert '"caption": {"enabled": false' in (command.home / "export/README.md").read_text()


def test_a_forgotten_version_stays_so_and_its_number_is_never_anothers(command):
    for number in (1, 2):
        command("versions", "toys", "--forget", number)
    assert command("versions", "--json").json == []
    command("run", "--until", "narratives", *PLAIN, "--set", "events.max_events=1")
    assert [each["number"] for each in command("versions", "--json").json] == [3]
    command("restore", "toys", 3)
    assert len(captions(command)) == 3


def test_applying_reviews_under_other_settings_leaves_a_versions_record(built, command):
    command("restore", "toys", 1)
    command("model", "default", "--source", "toys")
    with Run(Workspace(command.home)) as run:
        versions.keep(run.context({"source": "toys"}), "caption_dataset")
    first, _ = command("versions", "--json").json
    assert first["settings"]["models"]["captioner"] == built[1].model("openai")


@pytest.mark.parametrize(
    "layout",
    [
        "[sources]\ntoys = {path = 'PATH'}",
        "[sources]\ntoys.path = 'PATH'\ntoys.format = 'records'",
        "sources.toys.path = 'PATH'\ncaption.enabled = false",
    ],
)
def test_restore_keeps_a_settings_file_whole_however_it_is_laid_out(built, command, layout):
    workspace = Workspace(command.home)
    path = workspace.source("toys").path
    workspace.settings_file.write_text(f"# Mine.\n{layout}\n".replace("PATH", str(path)))
    shared = workspace.settings()
    for number in (1, 2, 1, 1):
        command("restore", "toys", number)
        assert workspace.settings("toys").caption.enabled == (number == 1)
    assert workspace.settings("toys").models.captioner == built[1].model("openai") and captions(command) == built[3]
    assert (workspace.settings(), workspace.source("toys").path) == (shared, path)
    assert workspace.settings_file.read_text().startswith("# Mine.")


def test_a_change_that_would_garble_the_settings_file_is_refused(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.settings_file.write_text(text := "[sources]\nx.path = 'x'\nx.fps = 3\n")
    with pytest.raises(InputError, match="as it is laid out"), workspace.editing() as document:
        document["sources"]["x"]["crop"] = {"padding": 0.3}
    assert workspace.settings_file.read_text() == text


def test_the_first_releases_captions_come_back_without_later_stages_rows(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    command = Command(tmp_path)
    before, facts = captions(command), command.sql("FROM timed_facts ORDER BY ALL")
    command("run", *PLAIN)
    assert captions(command) != before and command.sql("FROM stages WHERE stage = 'names'")
    assert command("diff", "toys", "--json").json["shared"] == 4
    assert "models.captioner" in command("restore", "toys", 1).err
    assert (captions(command), command.sql("FROM timed_facts ORDER BY ALL")) == (before, facts)
    assert not command.sql("FROM stages WHERE stage = 'names'")
    assert [each["in_force"] for each in command("versions", "--json").json] == [True, False]
    assert command("export", "--json").json["captions"] == len(before)


def test_captions_from_before_versions_were_kept_become_one(built, command):
    command("restore", "toys", 1)
    shutil.rmtree(command.home / "versions")
    command("model", "default", "--source", "toys")
    command("run", *PLAIN)
    command("restore", "toys", 1)
    assert captions(command) == built[3]
    assert Workspace(command.home).settings("toys").models.editor == built[1].model("openai")


def test_two_versions_are_scored_against_each_other(built, command):
    command("checklist", "toys", *PLAIN, "--set", "checklist.writer=measurements", "--set", "checklist.min_richness=0")
    command("compare", "toys", "narratives@1", "narratives:toys@2", "--judge", built[1].model("openai"))
    scored = {row["text"] for row in command.sql("FROM predictions")}
    assert scored == {*built[3].values(), *captions(command).values()}


def test_one_line_or_one_command_sets_every_role(tmp_path):
    command = Command(tmp_path)
    command.configure('model = "openai:a"\n[models]\njudge = "openai:b"\n[sources.x]\npath = "x"\nmodel = "openai:c"')

    def roles(source=None):
        models = Workspace(tmp_path).settings(source).models
        return "".join(getattr(models, role)[-1] for role in ("captioner", "referee", "editor", "judge"))

    assert (roles(), roles("x"), Workspace(tmp_path).source("x").name) == ("aaab", "cccc", "x")
    assert "x has its own" in command("model", "openai:d").err
    command("model", "default", "--source", "x")
    assert (roles(), roles("x")) == ("dddd", "dddd")
    assert "a model is named" in command("model", "gpt", code=2).err
