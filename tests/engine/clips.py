"""Tiny sources in the MotionAtlas record layout."""

import json

import av
import cv2
import numpy as np

WIDTH, HEIGHT, SIDE = 160, 96, 24


def write_clip(folder, number, frames=12, step=6, fps=8):
    """A textured square travels right over a textured floor. Returns its record."""
    rng = np.random.default_rng(number)
    floor = cv2.resize(rng.integers(0, 255, (HEIGHT // 8, WIDTH // 8, 3), np.uint8), (WIDTH, HEIGHT), interpolation=0)
    square = cv2.resize(rng.integers(0, 255, (4, 4, 3), np.uint8), (SIDE, SIDE), interpolation=0)
    boxes = [[20 + step * frame, 36, 20 + step * frame + SIDE, 36 + SIDE] for frame in range(frames)]
    with av.open(str(folder / f"clip{number}.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", fps, {"preset": "ultrafast", "threads": "1"}, width=WIDTH, height=HEIGHT
        )
        for x1, y1, x2, y2 in boxes:
            picture = floor.copy()
            picture[y1:y2, x1:x2] = square
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    annotation = {"frames": [{"frame_idx": frame, "bbox": box} for frame, box in enumerate(boxes)]}
    return {"id": f"toy{number}", "video": f"clip{number}.mp4", "annotation": annotation}


def add_records(folder, records):
    with (folder / "records.jsonl").open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def write_source(folder, numbers, **options):
    """Adds to the source in `folder`, or starts one."""
    folder.mkdir(parents=True, exist_ok=True)
    add_records(folder, (write_clip(folder, number, **options) for number in numbers))
    return folder
