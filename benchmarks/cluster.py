"""The engine on a real S3 server and a real Dask cluster, against one machine: python -m benchmarks.cluster --weed PATH

PATH is SeaweedFS's `weed` program (conda-forge: seaweedfs). Everything runs on 127.0.0.1, with a simulated model.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.paid_runs import PARTITION, Home, simulated
from motionatlas_dagster.scenes.suite import write_scenes
from motionatlas_dagster.store.blobs import write_atomically
from motionatlas_dagster.store.checkpoints import Checkpoints
from motionatlas_dagster.store.s3 import S3Store
from motionatlas_dagster.store.tables import Tables
from tests.scale.servers import (
    HOST,
    KEY_ID,
    S3_ENVIRONMENT,
    SECRET,
    Dask,
    free_port,
    kill,
    new_bucket,
    upload,
    wait_for,
)
from tests.server import Server


@contextmanager
def seaweed(weed: Path, folder: Path) -> Iterator[S3Store]:
    """A bucket on a server that checks every request's signature."""
    folder.mkdir()
    keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
    user = {"name": "benchmark", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = {
        f"{part}.port{grpc}": free_port() for part in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")
    }
    options = ports | {"ip": HOST, "ip.bind": HOST, "dir": folder, "s3": "true", "s3.config": folder / "users.json"}
    options |= {"master.telemetry": "false", "s3.port.iceberg": 0, "master.volumeSizeLimitMB": 64, "volume.max": 32}
    with (folder / "log.txt").open("w") as log:
        command = [str(weed.absolute()), "server", *(f"-{name}={value}" for name, value in options.items())]
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def ready() -> S3Store | None:
        try:
            (bucket := new_bucket(f"http://{HOST}:{ports['s3.port']}")).write("ready", b"yes")
        except Exception:
            if server.poll() is not None:
                raise RuntimeError((folder / "log.txt").read_text()[-2000:]) from None
            return None
        return bucket

    try:
        yield wait_for(ready)
    finally:
        kill(server)


def comparable(home: Home) -> dict[str, list[Any]]:
    """A source's files are stamped by their times on a disk, and by their ETags on S3. All else must be equal."""
    tables = home.tables()
    return tables | {"ledger of entities": [replace(entry, inputs="") for entry in tables["ledger of entities"]]}


def checkpoint_arrives(bucket: S3Store, folder: Path) -> bool:
    """One that is large enough to go in parts."""
    here, there = (Checkpoints(folder / name, bucket.below("checkpoints")) for name in ("here", "there"))
    write_atomically(here.folder / "tuned" / "model.safetensors", weights := os.urandom(20 * 2**20))
    here.push("tuned")
    return there.pull("tuned") and (there.folder / "tuned" / "model.safetensors").read_bytes() == weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weed", type=Path, required=True)
    parser.add_argument("--scenes", type=int, default=12)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(S3_ENVIRONMENT)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(simulated, keep=False) as server,
        seaweed(arguments.weed, (folder := Path(scratch)) / "weed") as bucket,
        Dask(folder) as dask,
    ):
        write_scenes(clips := folder / "clips", range(1000, 1000 + arguments.scenes))
        local = Home(folder / "local").set_up(clips, server.model())
        figures = {"calls on one machine": local.command("run")["model_calls"]}

        url, workers = upload(clips, bucket, "clips"), [dask.add_worker() for _ in range(2)]
        sections = {
            "s3": bucket.settings.model_dump(exclude_defaults=True),
            "store": {"url": bucket.uri("store")},
            "compute": {"scheduler": dask.address},
        }
        spread, later = (Home(folder / name).set_up(url, server.model(), **sections) for name in ("spread", "later"))
        running, tables = spread.start("run", "--json"), Tables(bucket.below("store"))
        while not (motion := tables.manifest("motion", PARTITION)) and running.poll() is None:
            time.sleep(0.05)
        kill(workers[0])
        if not motion or motion.finished:
            raise RuntimeError(f"no worker was killed under way:\n{(spread.path / 'log.txt').read_text()[-3000:]}")
        report, again = json.loads(running.communicate()[0]), later.command("run")
        query = "SELECT entity_id, text FROM narratives ORDER BY ALL"
        ours, theirs = comparable(local), comparable(spread)
        figures |= {
            "clips through motion when a worker was killed": motion.total("counts")["done"],
            "on S3 and Dask": {name: report[name] for name in ("exit_code", "model_calls", "failed", "errors")},
            "tables, ledgers and lists of calls compared": len(ours),
            "differing": sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)),
            "a new workspace, same settings": {"calls": again["model_calls"], "computed": again["computed"]},
            "its warehouse gives the same narratives": later.command("sql", query) == local.command("sql", query) != [],
            "a checkpoint of 20 MB arrives whole": checkpoint_arrives(bucket, folder),
        }
    print(json.dumps(figures, indent=2))
    raise SystemExit(bool(figures["differing"] or report["exit_code"] or again["computed"]))


if __name__ == "__main__":
    main()
