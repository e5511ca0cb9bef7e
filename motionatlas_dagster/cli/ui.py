"""motionatlas ui"""

import os
import signal
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from motionatlas_dagster.cli.console import say
from motionatlas_dagster.errors import InputError

HOST = "127.0.0.1"
WORKSPACE_FILE = Path(__file__).parents[1] / "workspace.yaml"


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 3000) -> None:
    """Start Dagster's web UI and its daemon, on this machine only."""
    from motionatlas_dagster.assets.partitions import SOURCES
    from motionatlas_dagster.resources.instance import close_killed_runs, instance_folder, open_instance
    from motionatlas_dagster.workspace import Workspace

    workspace = Workspace.from_environment()
    workspace.settings()
    if "[" in str(workspace.home):
        raise InputError(
            f"{workspace.home}: Dagster's UI ignores its settings under a path with '['. Rename the folder"
        )
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"port {port}: {os.strerror(error.errno or 0)}. Choose another with --port") from None
    with open_instance(workspace) as instance:
        close_killed_runs(instance, workspace)
        instance.add_dynamic_partitions(str(SOURCES.name), workspace.source_names())
    say(f"Dagster is starting at http://{HOST}:{port}. Ctrl+C stops it.")
    environment = os.environ | {
        "DAGSTER_HOME": str(instance_folder(workspace)),
        "MOTIONATLAS_HOME": str(workspace.home),
        "PYTHONWARNINGS": os.environ.get("PYTHONWARNINGS", "ignore"),
    }
    # Started in the background by a script, this process inherits an ignored SIGINT, and Dagster could not be stopped.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", str(WORKSPACE_FILE), "--log-level", "warning"]
    os.execve(sys.executable, [*command, "--host", HOST, "--port", str(port)], environment)
