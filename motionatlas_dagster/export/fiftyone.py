"""Videos with their boxes, sentences and moments, as a FiftyOneVideoLabelsDataset."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from motionatlas_dagster.export.samples import Sample
from motionatlas_dagster.media.clip import Clip

FIFTYONE = "fiftyone"


def video_labels(clip: Clip, samples: Sequence[Sample]) -> str:
    """FiftyOne counts frames from 1, and gives boxes as shares of the picture."""
    objects = defaultdict(list)
    events = []
    for index, sample in enumerate(samples, 1):
        own = _attributes(entity_id=sample.id)
        for frame in sample.track.frames:
            x1, y1, x2, y2 = sample.track.box(frame, (1, 1))
            box = {"top_left": {"x": x1, "y": y1}, "bottom_right": {"x": x2, "y": y2}}
            objects[frame + 1].append(
                {"name": "entities", "label": sample.name, "index": index, "bounding_box": box, **own}
            )
        timed = [("captions", sample.caption.caption, sample.start_time, sample.end_time)]
        timed += [("sentences", each.text, each.start_time, each.end_time) for each in sample.sentences]
        timed += [
            ("facts", " ".join(filter(None, (x.attribute, x.value, x.part, x.other_id))), x.start_time, x.end_time)
            for x in sample.facts
        ]
        for field, label, start, end in timed:
            first, last = (
                min(int(np.searchsorted(clip.times, time - 1e-6)), clip.frame_count) for time in (start, end)
            )
            first = min(first + 1, clip.frame_count)
            events.append({"name": field, "label": label, "support": {"ranges": [[first, max(first, last)]]}, **own})
    frames = {str(n): {"frame_number": n, "objects": {"objects": found}} for n, found in sorted(objects.items())}
    return json.dumps({"frames": frames, "events": {"events": events}})


def write_manifest(folder: Path, pairs: Sequence[tuple[str, str]]) -> None:
    """`pairs` are the paths of a video and of its labels, from the export's root."""
    index = [
        {"data": data.removeprefix(f"{FIFTYONE}/"), "labels": own.removeprefix(f"{FIFTYONE}/")} for data, own in pairs
    ]
    manifest = {"type": "eta.core.datasets.LabeledVideoDataset", "description": "Motion captions", "index": index}
    (folder / FIFTYONE / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")


def _attributes(**values: str) -> dict[str, Any]:
    kind = "eta.core.data.CategoricalAttribute"
    return {"attrs": {"attrs": [{"type": kind, "name": name, "value": value} for name, value in values.items()]}}
