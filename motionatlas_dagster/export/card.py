"""The dataset card: where the data came from, and which of its labels are a model's."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from motionatlas_dagster.export.parquet import pattern
from motionatlas_dagster.export.provenance import Provenance

REVIEWS = ("unreviewed", "stale", "accepted", "edited")

_HEAD = """\
---
pretty_name: Motion captions
language: [en]
task_categories: [video-text-to-text]
annotations_creators: [machine-generated]
configs:
- config_name: default
  data_files:{data_files}
---

# Motion captions

{count:,} captions, each on how one entity moves in a video. Made with motionatlas-dagster {version}, by the method of
Liu et al., "MotionAtlas: Detailed Region Captioning for Motion-Centric Videos" (arXiv 2606.29531).

## Who labelled what

- **Captions are model-labelled**: written by the models below and from motion measured by a program. They can be
  wrong. A person has checked only those whose `review` is `accepted` or `edited`. `stale` means that a person saw an
  earlier version of the caption. An `outdated` one was built under earlier settings than those listed below.
- Videos, tracks, `label` and `expressions` are the source datasets', and keep their licences and credit. **Name those
  here before you publish.** A source's own tracks may be machine-made, as SA-V's `auto` masklets are.

## Files

| Path | Holds |
|---|---|
| `{pattern}` | One entity a row. Its clip is `video` under the root of its `source`.{splits} |
{files}
In `annotation.frames`, `frame_idx` counts from 0, `mask` is a COCO RLE and `bbox` is x1, y1, x2, y2 in a picture of
`annotation.size` (height, width). A frame with neither is annotated as not showing the entity.
"""


def card(
    sources: Sequence[Provenance], folder: Path, splits: Mapping[str, int], view: str, questions: Mapping[str, int]
) -> str:
    """`view` says how the frames were rendered. `questions` counts the checklist's by key origin."""
    keys = ", ".join(f"{origin} {count:,}" for origin, count in sorted(questions.items()))
    files = {
        "groups.parquet": "One narrative for each group of entities that interact. No person has checked these.",
        "videos/": "The root of each source, under its name.",
        "clips/": "The span of each caption whose track covers only part of its video.",
        "chat*.jsonl": f"The same captions as conversations over `frames/`, which cover each track: {view}.",
        "dataset_info.json": "The conversations' entries for LLaMA-Factory.",
        "subtitles/": "Each video's sentences as WebVTT.",
        "overlays/": "Each video with its entities outlined, named and described.",
        "fiftyone/": "A `FiftyOneVideoLabelsDataset`.",
        "checklist/": f"Multiple-choice questions, written by a program or a model. Keys from: {keys}."
        + " They are on the videos of all splits." * bool(splits),
    }
    listed = "".join(f'\n  - {{split: {name}, path: "{pattern(name)}"}}' for name in splits)
    sizes = ", ".join(f"{name} {count:,}" for name, count in splits.items())
    head = _HEAD.format(
        pattern=pattern(None),
        data_files=listed or f' "{pattern(None)}"',
        splits=f" No video is in two splits: {sizes}." if splits else "",
        count=sum(source.reviews.total() for source in sources),
        version=version("motionatlas-dagster"),
        files="".join(f"| `{path}` | {holds} |\n" for path, holds in files.items() if any(folder.glob(path))),
    )
    return "\n".join([head, *map(_section, sources)])


def _section(source: Provenance) -> str:
    reviews = ", ".join(f"{source.reviews[status]:,} {status}" for status in REVIEWS if source.reviews[status])
    lines = [f"Layout: {source.layout}. Captions: {reviews or 'none'}."]
    lines += [f"Model `{model}`: {', '.join(stages)}." for model, stages in source.stages_by_model.items()]
    if not source.stages_by_model:
        lines.append("No language model was used: the captions hold only what was measured.")
    if (track := source.settings["track"])["enabled"]:
        lines.append(
            f"Entities marked in one frame were tracked by `{track['model']}`; those masks are model-labelled."
        )
    if detect := source.settings.get("detect"):
        lines.append(
            f"Its videos came with no annotation. Tracks and `label` are model-labelled, from `{detect['model']}` and "
            "optical flow."
        )
    if pose := source.settings.get("pose"):
        lines.append(f"Keypoints that the source lacked were found by `{pose['model']}`, and are model-labelled.")
    if source.edited_prompts:
        lines.append(f"Prompts that were not the built-in ones: {', '.join(source.edited_prompts)}.")
    if source.rejected:
        lines.append(
            f"Left out, by stage: {', '.join(f'{name} {count:,}' for name, count in source.rejected.items())}."
        )
    if source.unfinished:
        lines.append("The source was not finished: some of its entities have no caption yet.")
    if source.behind:
        lines.append(f"**Out of date:** the input of {', '.join(source.behind)} has changed since it was built.")
    if source.other_settings:
        lines.append(
            f"**Built with other settings, prompts or models** than those below: {', '.join(source.other_settings)}."
        )
    settings = ",\n".join(f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in source.settings.items())
    listed = "".join(f"- {line}\n" for line in lines)
    return f"## Source `{source.name}`\n\n{listed}\nSettings:\n\n```json\n{{\n{settings}\n}}\n```\n"
