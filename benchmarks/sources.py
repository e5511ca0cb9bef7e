"""CPU time and memory of scanning large sources: python -m benchmarks.sources [--videos N] [--megabytes N]"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

from motionatlas_dagster.sources.formats import recognise, scan
from motionatlas_dagster.sources.listing import Listing


def many_records(folder: Path, videos: int) -> None:
    """A scan never opens a video, so the files are empty."""
    marks = [{"frame_idx": frame, "bbox": [frame, 2, frame + 20, 30]} for frame in range(16)]
    with (folder / "records.jsonl").open("w") as file:
        for number in range(videos):
            (folder / f"{number}.mp4").touch()
            print(json.dumps({"video": f"{number}.mp4", "annotation": {"frames": marks}}), file=file)


def one_big_file(folder: Path, megabytes: int) -> None:
    """YouTube-VIS JSON with one track of 1 MB for each video."""
    masks = json.dumps([{"size": [720, 1280], "counts": f"{frame:04}" * 2500} for frame in range(100)])
    videos = [
        {"id": number, "width": 1280, "height": 720, "file_names": [f"{number}/{n:05}.jpg" for n in range(100)]}
        for number in range(megabytes)
    ]
    with (folder / "train.json").open("w") as file:
        file.write(f'{{"videos": {json.dumps(videos)}, "categories": [], "annotations": [')
        for number in range(megabytes):
            (folder / f"train/JPEGImages/{number}").mkdir(parents=True)
            file.write(f'{"," if number else ""}{{"id": {number}, "video_id": {number}, "segmentations": {masks}}}')
        file.write("]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=10_000)
    parser.add_argument("--megabytes", type=int, default=2_000)
    given = parser.parse_args()
    for write, size in ((many_records, given.videos), (one_big_file, given.megabytes)):
        with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as cache:
            write(Path(data), size)
            for run in ("first scan", "second scan"):
                began = time.process_time()
                found = sum(isinstance(item, Listing) for item in scan(Path(data), recognise(Path(data)), Path(cache)))
                seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
                print(f"{write.__name__}({size:,}), {run}: {found:,} videos, {seconds:.1f} CPU s, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
