import signal
import subprocess
import threading

import pytest

from tests.engine import simulated
from tests.engine.clips import write_source


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("sql", " "), "the query is empty"),
        (("add", "toys", ""), "the path is empty"),
        (("add", "toys", ".", "--fps", "inf"), "--fps inf"),
        (("add", "toys", "~no-such-user/toys"), "no such file"),
        (("score", "~no-such-user/bench", "--model", "~no-such-user/model"), "no such"),
        (("score", "scenes", "--captions", "~captions.jsonl"), "No such file"),
        (("add", "toys", "x" * 5000), "no such file"),
        (("settings", "--set", "#crop.padding=1"), "expected KEY=VALUE"),
    ],
)
def test_a_slip_on_the_command_line_is_named(motionatlas, arguments, cause):
    assert cause in motionatlas(*arguments, code=2).err


@pytest.mark.parametrize(
    "arguments",
    [
        ("checklist", "--out"),
        ("report", "--out"),
        ("diff", "toys", "--out"),
        ("score", "scenes", "--model", "narratives", "--output"),
    ],
)
def test_a_tilde_after_an_equals_sign_is_the_home_folder(motionatlas, tmp_path, monkeypatch, arguments):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "taken").touch()
    assert str(tmp_path / "taken") in motionatlas(*arguments[:-1], f"{arguments[-1]}=~/taken", code=2).err


def test_ctrl_c_ends_the_whole_run_even_after_an_item_has_failed(motionatlas, server, tmp_path):
    motionatlas("add", "one", write_source(tmp_path / "one", [1]))
    motionatlas("add", "two", write_source(tmp_path / "two", [2]))
    asked, sent = threading.Event(), threading.Event()

    def answer(seen):
        if seen.schema_name == "Choice":
            asked.set()
            sent.wait(120)
        blank = {"Timeline": simulated.timeline(seen) | {"caption": ""}, "GlobalCaption": {"caption": ""}}
        return blank.get(seen.schema_name) or simulated.answer(seen)

    server.answer = answer
    arguments = ("run", "--model", server.model(), "--set", "compute.processes=1")
    with motionatlas.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        reached = asked.wait(120)
        process.send_signal(signal.SIGINT)
        sent.set()
        said = process.communicate(timeout=120)[1]
    assert reached and process.returncode == 1
    assert "one: global_captions failed 1" in said and said.count("interrupted") == 1 and "Traceback" not in said
    assert motionatlas.sql("SELECT DISTINCT source FROM stages") == [{"source": "one"}]


def test_ctrl_c_ends_a_long_query_with_no_traceback(motionatlas, tmp_path):
    began = tmp_path / "began.csv"

    def interrupt():
        while not began.exists() and not ended.wait(0.05):
            pass
        if not ended.wait(0.3):
            signal.raise_signal(signal.SIGINT)

    ended = threading.Event()
    threading.Thread(target=interrupt).start()
    try:
        motionatlas("sql", f"COPY (SELECT 1) TO '{began}'; SELECT sum(hash(range)) FROM range({3 * 10**9})", code=130)
    finally:
        ended.set()


def test_a_source_added_again_says_that_it_keeps_its_frame_rate(motionatlas, tmp_path):
    assert "keeps" not in motionatlas("add", "toys", write_source(tmp_path / "one", [1]), "--fps", "6").err
    assert "keeps fps = 6" in motionatlas("add", "toys", write_source(tmp_path / "two", [2])).err
