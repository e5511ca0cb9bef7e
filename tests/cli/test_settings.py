import pytest

from motionatlas_dagster.errors import InputError
from motionatlas_dagster.workspace import Workspace
from motionatlas_dagster.workspace.settings import Overrides
from tests.command import Command
from tests.engine.clips import write_source

CLEAN = '# mine\n[crop]\npadding = 0.3\n\n[sources.toys]\npath = "toys"\n\n[sources.toys.filter]\nthreshold = 2\n'


@pytest.fixture
def home(tmp_path):
    write_source(tmp_path / "toys", [1])
    (tmp_path / "motionatlas.toml").write_text(CLEAN)
    return tmp_path


def test_each_layer_outranks_the_one_before(home):
    workspace = Workspace(home)
    assert (workspace.settings().filter.threshold, workspace.settings("toys").filter.threshold) == (None, 2)
    paper = workspace.settings(
        "toys", Overrides("paper", assignments=("measure.enabled=true", " filter.threshold = 0"))
    )
    assert (paper.filter.score, paper.filter.threshold, paper.measure.enabled, paper.crop.padding) == (
        "paper",
        0,
        True,
        0.3,
    )


def test_a_local_model_takes_only_the_roles_that_see(home):
    local = Workspace(home).settings(None, Overrides(model="local:some/vlm")).models
    remote = (
        Workspace(home).settings(None, Overrides(model="openai:m", assignments=("models.judge=anthropic:j",))).models
    )
    assert (local.captioner, local.referee, local.editor) == ("local:some/vlm",) * 2 + (
        "local:facebook/bart-large-mnli",
    )
    assert (remote.captioner, remote.editor, remote.judge) == ("openai:m", "openai:m", "anthropic:j")


def test_a_file_with_a_bom_and_crlf_reads_the_same_and_keeps_its_comments_when_added_to(home):
    clean = Workspace(home).settings("toys")
    (home / "motionatlas.toml").write_bytes(
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").replace(" = ", "\t=\t").encode()
    )
    Command(home)("add", "more.toys", home / "toys")
    assert Workspace(home).settings("toys") == clean
    assert Workspace(home).source_names() == ["toys", "more.toys"]
    assert "# mine" in (home / "motionatlas.toml").read_text()


@pytest.mark.parametrize(
    ("added", "arguments", "message"),
    [
        (
            "[filter]\nthreshhold = 1",
            (),
            "motionatlas.toml: filter.threshhold is not a setting. Did you mean threshold?",
        ),
        ("[Bootstrap]\nenabled = false", (), "Bootstrap is not a setting. Did you mean bootstrap?"),
        ("[sources.toys.crops]\npadding = 1", (), "[sources.toys]: crops is not a setting. Did you mean crop?"),
        ("[sources.toys.crop]\npadding = -1", (), "[sources.toys]: crop.padding: Input should be greater"),
        ("[sources.gone]\npath = 'gone'", (), "gone does not exist"),
        ("[sources.'a|b']\npath = 'toys'", (), "cannot name a source"),
        ("padding 1", (), "not valid TOML: Expected '=' after a key in a key/value pair (at line 11"),
        ("", ("--set", "crop.pading=1"), "--set crop.pading: crop.pading is not a setting. Did you mean padding?"),
        ("", ("--set", "crop.padding=0,3"), "--set crop.padding: crop.padding: Input should be a valid number"),
        ("", ("--set", "crop.padding=nan"), "finite"),
        ("", ("--set", "crop.padding"), "expected KEY=VALUE"),
        ("", ("--preset", "papier"), "no such preset"),
        ("", ("--model", "gpt"), "a model is named local:"),
        ("", ("--until", "crop"), "no such asset"),
        ("", ("tois",), "no source is called tois. There are: toys"),
    ],
)
def test_a_bad_setting_ends_in_2_before_any_work_and_names_its_place(home, added, arguments, message):
    Command(home).configure(added)
    assert message in Command(home)("run", *arguments, code=2).err
    assert not (home / "tables").exists()


def test_a_workspace_of_a_later_format_is_refused(home):
    (home / "FORMAT").write_text("2\n")
    with pytest.raises(InputError, match="has format 2"):
        _ = Workspace(home).store


def test_sql_gives_plain_json_and_names_a_mistake(home):
    rows = Command(home).sql("SELECT 1.5 AS a, 2 AS a, 'nan'::DOUBLE AS b, [1.5] AS c, DATE '2026-01-02' AS d")
    assert rows == [{"a": 1.5, "a_1": 2, "b": None, "c": [1.5], "d": "2026-01-02"}]
    assert "narratives" in Command(home)("sql", "FROM narative", code=2).err


def test_settings_lists_the_values_in_force_and_explains_every_one(home):
    rows = [line.split(maxsplit=2) for line in Command(home)("settings", "toys", "--preset", "paper").out.splitlines()]
    values = {name: value for name, value, *_ in rows}
    assert (values["crop.padding"], values["filter.threshold"], values["filter.score"]) == ("0.3", "2.0", '"paper"')
    assert [row[0] for row in rows if len(row) < 3] == []
    assert (values["recipes.NAME.base"], values["recipes.NAME.data.NAME.fraction"]) == ("required", "1")
    assert {"recipes.NAME.view.frames", "prices.NAME.input", "models.remote.NAME.key_variable"} <= values.keys()


@pytest.mark.parametrize("depth", [40, 300, 50_000])
@pytest.mark.parametrize(
    "nested",
    [lambda n: f"a = {'[' * n}{']' * n}", lambda n: f"a = {'{a=' * n}1{'}' * n}", lambda n: f"{'a.' * n}a = 1"],
    ids=["lists", "tables", "dotted"],
)
def test_deep_nesting_is_refused_by_name(home, nested, depth):
    line = f"models.remote.m.parameters.{nested(depth)}"
    with pytest.raises(InputError, match=r"--set models\.remote.*levels deep"):
        Workspace(home).settings(None, Overrides(assignments=(line,)))
    (home / "motionatlas.toml").write_text(line)
    with pytest.raises(InputError, match=r"motionatlas\.toml.*levels deep"):
        Workspace(home).source_names()
