"""How busy the gateway keeps its slots, and its CPU time for a call: python -m benchmarks.slots [--provider P]"""

import argparse
import io
import json
import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from PIL import Image

from motionatlas_dagster.media.picture import Picture
from motionatlas_dagster.models.gateway import Models
from motionatlas_dagster.models.protocol import Question
from motionatlas_dagster.models.settings import BudgetSettings, ModelSettings, Price
from motionatlas_dagster.store.blobs import FolderStore
from tests.server import Server

SLOTS, REPLY_SECONDS, PICTURES = 128, 2.0, 12


def serve(pipe: Connection, provider: str) -> None:
    with Server(delay=REPLY_SECONDS, keep=False) as server:
        pipe.send(server.model(provider))
        pipe.recv()
        pipe.send(server.spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", choices=["openai", "anthropic"], default="openai")
    parser.add_argument("--calls", type=int, default=20 * SLOTS)
    arguments = parser.parse_args()
    pipe, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, arguments.provider), daemon=True).start()
    jpeg = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 60, (448, 448, 3), np.uint8)).save(jpeg, "JPEG", quality=50)
    with tempfile.TemporaryDirectory() as folder:
        home, prices = Path(folder), {"simulated": Price(input=2, output=10)}
        models = Models(ModelSettings(concurrency=SLOTS), BudgetSettings(max_usd=1e6), prices, FolderStore(home), home)
        model = models.get(pipe.recv())

        def call(number: int) -> None:
            model.write(Question(f"call {number}", tuple(Picture(jpeg.getvalue(), f"{n}:") for n in range(PICTURES))))

        call(-1)
        wall, cpu = time.monotonic(), time.process_time()
        model.map(call, range(arguments.calls))
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    pipe.send("done")
    figures = {
        "slots busy": round((len(pipe.recv()) - 1) * REPLY_SECONDS / (SLOTS * wall), 3),
        "CPU ms a call": round(1000 * cpu / arguments.calls, 1),
        "picture bytes a call": PICTURES * len(jpeg.getvalue()),
        "load average": round(os.getloadavg()[0], 1),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
