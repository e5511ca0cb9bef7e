"""Time and memory against the number of entities: python -m benchmarks.scale [--sizes 1000 10000]

Each entity has a tiny clip of its own and one event. A simulated model on loopback replies at once, so what is measured
is the engine's own cost. The server's process is not counted.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.paid_runs import PARTITION, Home, simulated
from motionatlas_dagster.store.tables import Tables
from motionatlas_dagster.workspace import Workspace
from tests.engine.clips import write_source
from tests.server import Server


def serve(pipe: Connection) -> None:
    with Server(simulated, keep=False) as server:
        pipe.send(server.model())
        pipe.recv()


def measured_run(home: Home) -> dict[str, Any]:
    """`motionatlas run`, with the CPU time and the resident memory of all its processes together."""
    began, process, peak, loads = time.monotonic(), home.start("run", "--json"), 0, []
    watched = psutil.Process(process.pid)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (watched, *watched.children(recursive=True))))
        loads.append(os.getloadavg()[0])
        time.sleep(0.5)
    if ended[1]:
        raise RuntimeError((home.path / "log.txt").read_text()[-3000:])
    report, usage = json.loads(process.communicate()[0]), ended[2]
    return {
        "seconds": round(time.monotonic() - began, 1),
        "CPU seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak MB": peak >> 20,
        "peak MB of the largest process": usage.ru_maxrss >> 10,
        "calls": report["model_calls"],
        "assets computed": len(report["computed"]),
        "mean load": round(sum(loads) / len(loads), 1),
    }


def stored(home: Home) -> dict[str, Any]:
    files, size = Counter[str](), Counter[str]()
    for folder in ("tables", "images", "replies", "warehouse"):
        for file in filter(Path.is_file, (home.path / folder).rglob("*")):
            files[folder] += 1
            size[folder] += file.stat().st_size
    captions = Tables(Workspace(home.path).store).manifest("caption_dataset", PARTITION)
    return {"captions": captions and captions.total("counts")["done"], "files": files, "bytes": size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--folder", type=Path, help="Keep the workspaces in this new folder.")
    arguments = parser.parse_args()
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    model, runs = pipe.recv(), []
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.sizes:
            folder = (arguments.folder or Path(scratch)).absolute() / str(size)
            clips = write_source(folder / "clips", range(size), frames=6)
            home = Home(folder / "home").set_up(clips, model, compute={"processes": 2}, models={"concurrency": 16})
            runs.append((measured_run(home), measured_run(home)))
            print(
                json.dumps({"entities": size, "first": runs[-1][0], "again": runs[-1][1], **stored(home)}), flush=True
            )
    (small, _), (large, again) = runs
    growth = {name: round(large[name] / small[name], 2) for name in large if "MB" in name or "seconds" in name}
    rerun = {name: round(again[name] / large[name], 4) for name in large if "seconds" in name}
    print(json.dumps({"large over small": growth, "rerun over first run": rerun}, indent=2))


if __name__ == "__main__":
    main()
