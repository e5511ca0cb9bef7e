"""Drive the command line as a user does."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from motionatlas_dagster.cli.app import main
from motionatlas_dagster.context import run
from motionatlas_dagster.runner.workers import Inline

PROGRAM = str(Path(sys.executable).with_name("motionatlas"))

EVENT_LOG = "dagster._core.storage.event_log.sqlite.sqlite_event_log"
_engines = {}


def _one_engine(url, **options):
    """Dagster makes an engine for every query, and so compiles each statement anew. Connections are still not kept."""
    from sqlalchemy import create_engine

    if url not in _engines:
        _engines[url] = create_engine(url, **options)
    return _engines[url]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Command:
    home: Path

    def __call__(self, *arguments, code=0):
        """In this process and with no worker processes, which saves seconds of imports. Asserts the exit code."""
        out, err, ended = io.StringIO(), io.StringIO(), 0
        with (
            mock.patch.dict(os.environ, MOTIONATLAS_HOME=str(self.home)),
            mock.patch.object(sys, "argv", ["motionatlas", *map(str, arguments)]),
            mock.patch.object(run, "Processes", lambda *_: Inline()),
            mock.patch(f"{EVENT_LOG}.create_engine", _one_engine),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as error:
                ended = error.code or 0
        assert ended == code, err.getvalue() + out.getvalue()
        assert "Traceback" not in err.getvalue(), err.getvalue()
        return Result(ended, out.getvalue(), err.getvalue())

    def start(self, *arguments, **options):
        """As a process of its own."""
        environment = os.environ | {"MOTIONATLAS_HOME": str(self.home)}
        return subprocess.Popen([PROGRAM, *map(str, arguments)], env=environment, text=True, **options)

    def sql(self, query):
        return self("sql", query, "--json").json

    def configure(self, text):
        self.home.mkdir(parents=True, exist_ok=True)
        with (self.home / "motionatlas.toml").open("a") as file:
            file.write(f"\n{text}\n")
