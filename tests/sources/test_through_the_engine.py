from motionatlas_dagster.workspace import Workspace
from tests.command import Command
from tests.engine import simulated
from tests.engine.clips import add_records, write_clip
from tests.server import Server


def test_labels_and_expressions_reach_the_prompts_from_a_settings_file_saved_on_windows(tmp_path):
    (folder := tmp_path / "données").mkdir()
    add_records(folder, [write_clip(folder, 0) | {"label": "tin robot", "expressions": ["the one that marches"]}])
    command = Command(tmp_path / "home")
    command.home.mkdir()
    Workspace(command.home).settings_file.write_bytes(
        "\ufeff\r\n[sources.toys]\r\n\tpath\t= '../données' \r\n".encode()
    )
    with Server(simulated.answer) as server:
        command("run", "--until", "rollouts", "--model", server.model())
    prompts = [seen.prompt for seen in server.requests if seen.schema_name == "EventCaption"]
    assert prompts and all("tin robot" in prompt and "the one that marches" in prompt for prompt in prompts)
