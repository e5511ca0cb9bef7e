"""How busy the engine keeps 128 slots at 2 s a reply: python -m benchmarks.engine_slots [--entities 1000]

A stage runs from reading its inputs to publishing its last shard. A slot counts as busy only for the 2 s that the
simulated model takes. Waiting for a processor counts as idle, so the machine should have a core to spare.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.paid_runs import PARTITION, Home, simulated
from motionatlas_dagster.context import Run
from motionatlas_dagster.engine.pipeline import PIPELINE
from motionatlas_dagster.workspace import Workspace
from tests.engine.clips import write_source
from tests.server import Server

SLOTS, REPLY_SECONDS = 128, 2.0


def serve(pipe: Connection) -> None:
    with Server(simulated, delay=REPLY_SECONDS, keep=False) as server:
        pipe.send(server.model())
        pipe.recv()


def figures(calls: int, seconds: float, cpu: float) -> dict[str, float]:
    busy = calls * REPLY_SECONDS / (SLOTS * seconds)
    return {
        "calls": calls,
        "seconds": round(seconds, 1),
        "busy": round(busy, 3),
        "CPU ms": round(1000 * cpu / calls, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=1000)
    arguments = parser.parse_args()
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    stages = []
    with tempfile.TemporaryDirectory() as scratch:
        # Three seconds are long enough for the model to be asked for the events.
        clips = write_source(Path(scratch, "clips"), range(arguments.entities), frames=6, fps=2)
        home = Home(Path(scratch, "home")).set_up(clips, pipe.recv(), models={"concurrency": SLOTS})
        with Run(Workspace(home.path)) as run:
            context = run.context(PARTITION)
            for name, make in PIPELINE.items():
                sent, wall, cpu = run.sent, time.monotonic(), time.process_time()
                if failed := context.build(make(context)).manifest.total("counts")["failed"]:
                    raise RuntimeError(f"{name}: {failed} failed")
                if run.sent > sent:
                    stages.append((run.sent - sent, time.monotonic() - wall, time.process_time() - cpu))
                    print(json.dumps({"stage": name, **figures(*stages[-1]), "load": os.getloadavg()[0]}), flush=True)
    calls, seconds, cpu = map(sum, zip(*stages, strict=True))
    print(json.dumps({"stage": "all", **figures(calls, seconds, cpu)}))


if __name__ == "__main__":
    main()
