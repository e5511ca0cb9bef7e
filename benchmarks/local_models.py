"""What SmolVLM2-500M says of real clips at each image side, and what that costs.

OMP_NUM_THREADS=1 python -m benchmarks.local_models CLIP...
"""

import sys
import time
from pathlib import Path

from motionatlas_dagster.bench.grounding import pictures_of
from motionatlas_dagster.media.reader import open_clip
from motionatlas_dagster.media.render import Shot, evenly_spaced
from motionatlas_dagster.models.local import open_local
from motionatlas_dagster.models.local_settings import LocalSettings
from motionatlas_dagster.models.protocol import Question, Request

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
PROMPT = "Describe what you see in one sentence."
SIDES = (256, 320, 384, 512)


def main() -> None:
    clips = [open_clip(Path(path)) for path in sys.argv[1:]]
    if not clips:
        sys.exit(__doc__)
    strips = [pictures_of(clip, Shot(evenly_spaced(clip.frame_count, 2))) for clip in clips]
    for side in SIDES:
        model, reading, writing, tokens = open_local(MODEL, LocalSettings(image_side=side)), 0.0, 0.0, 0
        model.send(Request(Question(PROMPT, max_new_tokens=1)))
        for clip, pictures in zip(clips, strips, strict=True):
            began = time.process_time()
            model.send(Request(Question(PROMPT, pictures, max_new_tokens=0)))
            read = time.process_time()
            reply = model.send(Request(Question(PROMPT, pictures, max_new_tokens=22)))
            reading, writing = reading + read - began, writing + time.process_time() - read
            tokens += reply.output_tokens
            print(f"{side} {clip.path.name}: {reply.text}")
        print(f"{side}: {reading / sum(map(len, strips)):.2f} CPU s a picture, {tokens / writing:.0f} tokens a CPU s\n")


if __name__ == "__main__":
    main()
