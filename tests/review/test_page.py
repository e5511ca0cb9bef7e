import json
import re
import signal
import subprocess
import threading
from contextlib import contextmanager
from socket import create_server

import polars as pl
import pytest
import uvicorn
from playwright.sync_api import expect

from motionatlas_dagster.engine.reviews.corrections import Corrections
from motionatlas_dagster.engine.reviews.decisions import Decisions
from motionatlas_dagster.engine.tables import NARRATIVES
from motionatlas_dagster.review.report import report_html
from motionatlas_dagster.review.server import review_app
from motionatlas_dagster.review.service import ReviewService
from tests.browser import browser, page  # noqa: F401
from tests.review.conftest import FOLDER_TOY, MARKUP
from tests.review.test_tracks import correct

# ruff: noqa: F811

EDIT = "A patterned toy slides to the right. <b>Ça roule</b>."
expect.set_options(timeout=30_000)


@contextmanager
def command_serving(home):
    with home.command.start("review", "--port", 0, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.fixture
def opened(home, page):
    server = uvicorn.Server(uvicorn.Config(review_app(ReviewService(home.workspace, ["toys"])), log_level="warning"))
    with create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/")
            expect(page.locator("#name")).to_have_text("toy1")
            yield page
        finally:
            server.should_exit = True
            thread.join()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def choose(page, name, value):
    with page.expect_response(re.compile(r"api/entities\?")):
        page.select_option(name, value)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def decided(home):
    return {(each.entity_id, each.kind): each for each in Decisions(home.workspace.store, "toys").current()}


def test_an_edit_and_a_rejection_reach_the_export_with_no_model_call(home, page):
    home.build()  # The copied source's files look new.
    with command_serving(home) as url:
        page.goto(url)
        expect(page.locator("#name")).to_have_text("toy1")
        press(page, "e")
        page.locator("textarea").fill(EDIT)
        press(page, "Control+Enter")
        expect(page.locator(".card.edited > .text")).to_have_text(EDIT)
        choose(page, "#kind", "question")
        rejected = page.locator(".card.current > .text").inner_text()
        press(page, "r")
        expect(page.locator("#message")).to_contain_text("Rejected: the question of toy1")

    def exported():
        warned = "leaves out 2 of the review's decisions" in home.command("export").err
        folder = home.workspace.home / "export"
        questions = [json.loads(line) for line in (folder / "checklist/mcqs.jsonl").read_text().splitlines()]
        rows = json.dumps(pl.read_parquet(folder / "*.parquet").to_dicts(), ensure_ascii=False)
        chats = json.dumps([json.loads(line) for line in (folder / "chat.jsonl").open()], ensure_ascii=False)
        return EDIT in rows, EDIT in chats, warned, {each["id"]: each["question"] for each in questions}

    *shown_before, before = exported()
    calls = home.server.calls
    # In a process of its own, as Dagster cannot run beside Playwright's event loop.
    with home.command.start("run", "--json", stdout=subprocess.PIPE) as run:
        result = json.load(run.stdout)
    *shown_after, after = exported()
    assert (shown_before, shown_after) == ([False, False, True], [True, True, False])
    assert [before[name] for name in before.keys() - after.keys()] == [rejected]
    computed = {name for name, _ in result["computed"]}
    assert computed == {"reviews", "facts", "mcq_checklists", "caption_dataset"}
    assert home.server.calls == calls


def test_markup_shows_as_text_beside_the_evidence_and_the_clip_plays(opened):
    expect(opened.locator(".sentences li.none .text").last).to_have_text(MARKUP)
    expect(opened.locator(".line b").last).to_have_text(FOLDER_TOY)
    expect(opened.locator(".rollouts p")).to_have_count(2)
    expect(opened.locator(".conflict.discarded .picked")).to_contain_text("blank card")
    expect(opened.get_by_text("Settled by measurement")).to_be_visible()
    expect(opened.locator("img.crop")).not_to_have_js_property("naturalWidth", 0)
    expect(opened.locator("#position")).to_contain_text("frame 11")
    press(opened, *["ArrowLeft"] * 12, "ArrowRight")
    expect(opened.locator("#position")).to_have_text("0.13 s, frame 1")
    assert opened.evaluate("[window.ran, document.querySelectorAll('main script, [onerror]').length]") == [None, 0]
    press(opened, "n", "n")
    expect(opened.locator("#name")).to_have_text(FOLDER_TOY)
    expect(opened.locator("#position")).to_have_text("0.00 s, frame 0")


def test_a_decision_moves_on_and_undo_goes_back(home, opened):
    choose(opened, "#kind", "narrative")
    press(opened, "a", "r")
    expect(opened.locator("#name")).to_have_text(FOLDER_TOY)
    assert {name: each.action for name, each in decided(home).items()} == {
        ("toy1", "narrative"): "accept",
        ("toy0", "narrative"): "reject",
    }
    press(opened, "u")
    expect(opened.locator("#name")).to_have_text("toy0")
    assert list(decided(home)) == [("toy1", "narrative")]


def test_undo_pressed_while_the_decision_is_being_saved_undoes_it(home, opened):
    held = []
    narratives_only(opened).route("**/api/decisions", lambda route: held.append(route), times=1)
    opened.keyboard.type("ru")
    expect(opened.locator("body")).to_have_attribute("aria-busy", "true")
    held[0].continue_()
    expect(opened.locator("#message")).to_contain_text("Undone: your decision on the narrative of toy1")
    assert actions(home) == {}


def test_an_edit_in_progress_is_not_lost_and_accepting_keeps_it(home, opened):
    choose(opened, "#kind", "question")
    press(opened, "e", "Control+a", "Delete", "Control+Enter")
    expect(opened.locator("#message")).to_contain_text("cannot be empty")
    opened.keyboard.type("Where are jan and ru?")
    opened.locator(".line").last.click()
    expect(opened.locator("#message")).to_contain_text("Save or cancel")
    opened.get_by_label("Option 1 is right").check()
    press(opened, "Control+Enter", "a")
    (made,) = decided(home).values()
    assert (made.action, made.edit.text, made.edit.answer_index) == ("edit", "Where are jan and ru?", 0)


def test_a_run_under_an_open_page_cannot_redirect_a_decision(home, opened):
    press(opened, "e")
    opened.locator("textarea").fill(EDIT)
    press(opened, "Control+Enter", "n")
    home.rewrite_narratives()
    press(opened, "a")
    expect(opened.locator("#message")).to_contain_text("nothing was saved")
    assert list(decided(home)) == [("toy1", "narrative")]
    choose(opened, "#show", "flagged")
    expect(opened.locator(".flag")).to_contain_text("That decision stands")
    expect(opened.locator(".flag .text").last).to_have_text(EDIT)


def narratives_only(page):
    choose(page, "#kind", "narrative")
    return page


def type_edit(page, text):
    press(page, "e")
    page.locator("textarea").fill(text)


def actions(home):
    return {entity: each.action for (entity, kind), each in decided(home).items() if kind == "narrative"}


def test_a_track_that_a_run_has_changed_is_played_anew_before_it_is_decided_on(home, opened):
    expect(opened.locator("#scrub")).to_have_attribute("max", "11")
    file = home.workspace.home / "toys/records.jsonl"
    records = [json.loads(line) for line in file.read_text().splitlines()]
    del records[1]["annotation"]["frames"][-2:]
    file.write_text("\n".join(map(json.dumps, records)))
    home.build()
    press(opened, "a")
    expect(opened.locator("#message")).to_contain_text("A run has changed")
    expect(opened.locator("#scrub")).to_have_attribute("max", "9")


def test_a_decision_from_another_window_is_shown_and_not_replaced(home, opened, browser):
    other = browser.new_page()
    other.goto(opened.url)
    expect(other.locator("#name")).to_have_text("toy1")
    other.locator("#reviewer").fill("Reviewer <2>")
    other.locator("#reviewer").blur()
    type_edit(other, EDIT)
    press(other, "Control+Enter")
    press(opened, "r")
    expect(opened.locator("#message")).to_contain_text("Reviewer <2> decided on this narrative in another window")
    expect(opened.locator(".card.current > .text")).to_have_text(EDIT)
    expect(opened.locator(".card.current .status")).to_have_text("edited by Reviewer <2>")
    assert (actions(home), decided(home)["toy1", "narrative"].reviewer) == ({"toy1": "edit"}, "Reviewer <2>")
    press(opened, "r")
    press(other, "u")
    expect(other.locator("#message")).to_contain_text("nothing was saved")
    assert actions(home) == {"toy1": "reject"}
    other.close()


def test_undo_steps_back_through_ones_own_decisions_only(home, client, opened):
    client.decide("toy0", client.subjects("toy0", "narrative")[0], "edit", {"text": "Another person's edit."})
    choose(opened, "#show", "all")
    type_edit(narratives_only(opened), EDIT)
    press(opened, "Control+Enter", "r")
    expect(opened.locator("#name")).to_have_text("toy0")
    opened.reload()
    expect(opened.locator("#name")).to_have_text("toy0")
    press(opened, "u")
    expect(opened.locator(".card.current > .text")).to_have_text(EDIT)
    assert actions(home) == {"toy0": "edit", "toy1": "edit"}
    press(opened, "a", "u")
    assert actions(home) == {"toy0": "edit", "toy1": "edit"}
    press(opened, "u", "n", "u")
    expect(opened.locator("#message")).to_contain_text("Nothing to undo")
    assert actions(home) == {"toy0": "edit"}


def test_a_run_during_an_edit_shows_the_new_text_and_keeps_the_draft(home, opened):
    type_edit(opened, EDIT)
    home.rewrite_narratives()
    press(opened, "Control+Enter")
    expect(opened.locator("#message")).to_contain_text("Your draft is kept")
    new = next(row.text for row in home.rows(NARRATIVES) if row.entity_id == "toy1")
    assert " ".join(opened.locator(".card.narrative .sentences .text").all_inner_texts()).split() == new.split()
    expect(opened.locator("textarea")).to_have_value(EDIT)
    press(opened, "Control+Enter")
    made = decided(home)["toy1", "narrative"]
    assert (made.seen.text, made.edit.text) == (new, EDIT)


def test_a_stale_edit_can_be_reused_or_given_up(home, opened):
    type_edit(opened, EDIT)
    press(opened, "Control+Enter")
    home.rewrite_narratives()
    opened.reload()
    opened.get_by_role("button", name="Accept the new text").click()
    expect(opened.locator("#message")).to_contain_text("Accepted")
    assert actions(home) == {"toy1": "accept"}
    press(opened, "u")
    opened.get_by_role("button", name="Start from that edit").click()
    expect(opened.locator("textarea")).to_have_value(EDIT)
    press(opened, "Control+Enter")
    expect(opened.locator(".card.edited > .text")).to_have_text(EDIT)


def test_escape_asks_before_it_discards_typing(opened):
    press(opened, "e", "Escape")
    expect(opened.locator("textarea")).to_have_count(0)
    type_edit(opened, EDIT)
    opened.once("dialog", lambda dialog: dialog.dismiss())
    press(opened, "Escape")
    expect(opened.locator("textarea")).to_have_value(EDIT)
    opened.once("dialog", lambda dialog: dialog.accept())
    press(opened, "Escape")
    expect(opened.locator("textarea")).to_have_count(0)


def test_keys_pressed_during_a_save_stay_text(home, opened):
    held = []
    opened.route("**/api/decisions", lambda route: held.append(route), times=1)
    type_edit(opened, "It slides")
    opened.keyboard.press("Control+Enter")
    opened.keyboard.type(" f")
    held[0].continue_()
    expect(opened.locator("body")).to_have_attribute("aria-busy", "false")
    opened.keyboard.type("ar.")
    expect(opened.locator("textarea")).to_have_value("It slides far.")
    assert [each.edit.text for each in decided(home).values()] == ["It slides"]


def test_search_finds_export_ids_and_decided_and_filtered_entities(opened):
    press(narratives_only(opened), "a")
    for text, name in (("TOYS/toy1", "toy1"), ("toy3", "toy3")):
        opened.locator("#search").fill(text)
        expect(opened.locator(".line b")).to_have_text([name])
        expect(opened.locator("#name")).to_have_text(name)
    expect(opened.locator(".lost")).to_contain_text("filtered_clips")
    expect(opened.locator("#position")).to_contain_text("frame")


def test_search_opens_the_very_name_before_a_longer_one(home, opened):
    records = home.workspace.home / "toys/records.jsonl"
    records.write_text(records.read_text().replace('"toy3"', '"toy"'))
    home.build()
    opened.locator("#search").fill("toys/toy")
    expect(opened.locator("#name")).to_have_text("toy")
    expect(opened.locator(".line b").first).to_have_text("toy1")


def test_a_reload_keeps_the_place_even_of_a_decided_entity(opened):
    press(narratives_only(opened), "n", "a", "p")
    opened.reload()
    expect(opened.locator(".line.current b")).to_have_text("toy0")
    expect(opened.locator("#kind")).to_have_value("narrative")
    choose(opened, "#kind", "")
    press(opened, "j")
    card = opened.locator(".card.current").inner_text()
    opened.reload()
    expect(opened.locator(".card.current")).to_have_text(card, use_inner_text=True)
    opened.goto(opened.url.partition("#")[0] + "#source=toys&entity_id=toy1")
    expect(opened.locator("#name")).to_have_text("toy1")


def test_clicking_a_sentence_plays_it_from_a_pause_and_from_another_card(opened):
    expect(opened.locator("#position")).to_contain_text("frame")
    press(opened, "j", " ")
    expect(opened.locator("#play")).to_have_text("Play")
    opened.locator(".sentences li.measurement").first.click()
    expect(opened.locator("#play")).to_have_text("Pause")
    expect(opened.locator(".segment.chosen")).to_have_text("Event 1")
    expect(opened.locator(".card.current")).to_have_class(re.compile("narrative"))


def test_a_fact_whose_edit_dropped_its_question_says_why(home, opened):
    choose(opened, "#kind", "fact")
    type_edit(opened, "It wobbles oddly.")
    press(opened, "Control+Enter")
    home.build()
    opened.reload()
    expect(opened.locator(".card.edited .dropped")).to_contain_text("no question without a model")


def test_at_half_a_screen_the_evidence_keeps_its_height(opened):
    opened.set_viewport_size({"width": 680, "height": 700})
    assert opened.locator("#events").evaluate("box => box.clientHeight > 250 && box.scrollHeight == box.clientHeight")
    opened.locator("#events article").last.scroll_into_view_if_needed()
    expect(opened.locator("#picture")).to_be_in_viewport()
    assert opened.evaluate("document.documentElement.scrollWidth") == 680
    press(opened, "j", "k")
    card, screen = (opened.locator(name).bounding_box() for name in (".card.current", ".screen"))
    assert screen["y"] + screen["height"] <= card["y"] < 700 / 2
    press(opened, "j", "j", "e")
    expect(opened.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)


def test_moments_and_relations_lie_under_the_clip_and_play_when_clicked(opened):
    def with_lanes(route):
        lanes = [{"label": "jumps", "spans": [[0.9, 1.0]]}, {"label": "follows toy0", "spans": [[0, 0.5]]}]
        route.fulfill(json=route.fetch().json() | {"lanes": lanes})

    opened.route("**/api/entity?*", with_lanes)
    opened.reload()
    expect(opened.locator(".lane > span")).to_have_text(["jumps", "follows toy0"])
    expect(opened.locator("#position")).to_contain_text("frame")
    assert opened.get_by_title("jumps, 0.9 to 1.0 s").evaluate(
        "bar => (bar.click(), document.getElementById('position').textContent)"
    ) == ("0.50 s, frame 4")


def test_the_random_sample_gives_the_report_its_estimate(home, opened):
    def report():
        return " ".join(report_html(home.workspace, ["toys"], 0).split())

    choose(opened, "#show", "sample")
    _, second, third = opened.locator(".line b").all_inner_texts()
    press(opened, "a", "n", "r")
    expect(opened.locator("#message")).to_contain_text("with 1 still undecided")
    assert "were bad" not in report() and "which is not decided. Decided further down, and not counted: 1." in report()
    choose(opened, "#show", "all")
    choose(opened, "#show", "sample")
    expect(opened.locator("#name")).to_have_text(second)
    press(opened, "a", "a")
    expect(opened.locator("#message")).to_contain_text("That was the last one")
    assert actions(home)[third] == "reject"
    assert "1 of 3 were bad: 33.3%</b> (95% interval 6.1% to 79.2%)" in report()


def test_a_double_click_decides_once_and_keys_work_after_the_skeleton_is_switched(home, opened):
    narratives_only(opened).get_by_role("button", name="Accept").click()
    expect(opened.locator("#name")).to_have_text("toy0")
    expect(opened.locator("body")).to_have_attribute("aria-busy", "false")
    opened.get_by_role("button", name="Accept").dispatch_event("click", {"detail": 2})
    opened.locator("#skeleton").evaluate("label => (label.hidden = false, label.control.focus())")
    press(opened, "r")
    assert actions(home) == {"toy1": "accept", "toy0": "reject"}


def test_undo_takes_back_ones_own_correction_of_a_track_and_nobody_elses(home, client, opened):
    def standing():
        return [each.action for own in Corrections(home.workspace.store, "toys").standing().values() for each in own]

    press(narratives_only(opened), "a")
    opened.get_by_role("button", name="Wrong").click()
    expect(opened.locator(".line.current")).to_contain_text("track corrected")
    press(opened, "u")
    assert (standing(), actions(home)) == ([], {"toy1": "accept"})
    opened.get_by_role("button", name="Wrong").click()
    expect(opened.locator("#track")).to_contain_text("marked as wrong")
    correct(client, "toy0", "cut", frame=6)
    opened.get_by_role("button", name="Take back").click()
    expect(opened.locator("#message")).to_contain_text("in another window")
    expect(opened.locator("#track")).to_contain_text("cut at frame 6")
    press(opened, "u")
    assert standing() == ["wrong", "cut"]


def test_a_track_is_cut_at_the_frame_in_view(opened, home):
    expect(opened.locator("#position")).to_contain_text("frame")
    opened.locator("#scrub").fill("5")
    opened.get_by_role("button", name="Cut at this frame").click()
    expect(opened.locator("#track")).to_contain_text("cut at frame 5")
    assert [each.frame for each in Corrections(home.workspace.store, "toys").standing()["clip1.mp4"]] == [5]
    opened.get_by_role("button", name="Take back").click()
    expect(opened.locator("#track")).not_to_contain_text("cut at")
