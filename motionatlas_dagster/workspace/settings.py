"""All settings, and how the file, a preset and one run's overrides combine."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError

from motionatlas_dagster.config.checklist import ChecklistSettings
from motionatlas_dagster.config.engine import (
    BootstrapSettings,
    CaptionSettings,
    CropSettings,
    EventSettings,
    FilterSettings,
    GlobalCaptionSettings,
    MeasureSettings,
    OverviewSettings,
    RelationSettings,
)
from motionatlas_dagster.config.recipe import CheckpointSettings, Recipe
from motionatlas_dagster.config.scoring import BenchmarkSettings, ScoreSettings
from motionatlas_dagster.config.section import Section
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.models.settings import BudgetSettings, ModelSettings, Price
from motionatlas_dagster.motion.ground_points import GroundPoints
from motionatlas_dagster.motion.parts.skeleton import Skeleton
from motionatlas_dagster.motion.settings import MotionSettings
from motionatlas_dagster.runner.settings import ComputeSettings
from motionatlas_dagster.sources.options import ReadOptions
from motionatlas_dagster.store.settings import S3Settings, StoreSettings
from motionatlas_dagster.tracking.pose.settings import PoseSettings
from motionatlas_dagster.tracking.settings import DetectSettings, TrackSettings

Layer = Mapping[str, Any]
MAX_DEPTH = 32

PRESETS: dict[str, Layer] = {
    "paper": {
        "filter": {"score": "paper"},
        "measure": {"enabled": False},
        "relations": {"enabled": False},
        "overview": {"outline": "centred"},
        "crop": {"outline": "centred"},
        "caption": {"paper_prompts": True, "verify": False, "local_frames": 3},
        "bootstrap": {"confirm": False},
        "score": {"max_new_tokens": 10_240},
    }
}


class SourceSettings(ReadOptions):
    path: str = Field(
        min_length=1, description="The dataset's folder, file or s3:// URL. A relative path starts at the workspace."
    )
    format: str | None = Field(None, description="Its layout. Unset: recognised from its files.")
    fps: float | None = Field(None, gt=0, description="Replaces the rate that the dataset or its videos state.")


class Settings(Section):
    detect: DetectSettings = DetectSettings()
    track: TrackSettings = TrackSettings()
    motion: MotionSettings = MotionSettings()
    ground: dict[str, GroundPoints] = Field(default_factory=dict)
    """Points that map pixels to metres on the ground, by video."""
    pose: PoseSettings = PoseSettings()
    skeletons: dict[str, Skeleton] = Field(default_factory=dict)
    """Your own keypoint skeletons, by name."""
    filter: FilterSettings = FilterSettings()
    overview: OverviewSettings = OverviewSettings()
    events: EventSettings = EventSettings()
    measure: MeasureSettings = MeasureSettings()
    relations: RelationSettings = RelationSettings()
    crop: CropSettings = CropSettings()
    caption: CaptionSettings = CaptionSettings()
    bootstrap: BootstrapSettings = BootstrapSettings()
    global_caption: GlobalCaptionSettings = GlobalCaptionSettings()
    score: ScoreSettings = ScoreSettings()
    benchmarks: dict[str, BenchmarkSettings] = Field(default_factory=dict)
    """Registered benchmarks, by name. New checkpoints are scored on each."""
    checklist: ChecklistSettings = ChecklistSettings()
    recipes: dict[str, Recipe] = Field(default_factory=dict)
    """Training recipes, by name."""
    checkpoints: CheckpointSettings = CheckpointSettings()
    models: ModelSettings = ModelSettings()
    budget: BudgetSettings = BudgetSettings()
    prices: dict[str, Price] = Field(default_factory=dict)
    """Dollars for a million tokens, by model name."""
    compute: ComputeSettings = ComputeSettings()
    store: StoreSettings = StoreSettings()
    s3: S3Settings = S3Settings()


@dataclass(frozen=True)
class Overrides:
    """What one run changes. Each outranks the one before: the file, `preset`, `model`, `assignments`, `sections`."""

    preset: str | None = None
    model: str | None = None
    assignments: tuple[str, ...] = ()
    """KEY=VALUE, as given to --set."""
    sections: Layer = field(default_factory=dict)

    def layers(self) -> list[tuple[str, Layer]]:
        """Each with the name by which an error calls it."""
        layers: list[tuple[str, Layer]] = []
        if self.preset is not None:
            if self.preset not in PRESETS:
                raise InputError(f"--preset {self.preset}: no such preset. There is: {', '.join(PRESETS)}")
            layers.append((f"--preset {self.preset}", PRESETS[self.preset]))
        if self.model is not None:
            layers.append(("--model", {"model": self.model}))
        layers += [(f"--set {text.partition('=')[0]}", _assignment(text)) for text in self.assignments]
        return [*layers, ("the run's configuration", self.sections)]


def resolve(layers: Iterable[tuple[str, Layer]]) -> Settings:
    """Lay each over the ones before. An error names the layer that gave the bad value."""
    merged: dict[str, Any] = {}
    origins = [(origin, _with_roles(origin, layer)) for origin, layer in layers]
    for _, layer in origins:
        merged = _merge(merged, layer)
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        origin = max(reversed(origins), key=lambda named: _depth_in(named[1], place))[0]
        raise InputError(f"{origin}: {explain(error, Settings)}") from None


def _with_roles(origin: str, layer: Layer) -> Layer:
    """`model` stands for every role that the same layer does not name."""
    if "model" not in layer:
        return layer
    if not isinstance(name := layer["model"], str):
        raise InputError(f'{origin}: model is one name, such as model = "openai:MODEL". Roles go under [models]')
    # A small local vision model makes a poor editor or judge, so those roles keep their own.
    roles = ("captioner", "referee") + (() if name.startswith("local:") else ("editor", "judge"))
    return _merge({"models": dict.fromkeys(roles, name)}, {key: layer[key] for key in layer if key != "model"})


def explain(error: ValidationError, root: type[BaseModel], also: Iterable[str] = ()) -> str:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    if first["type"] != "extra_forbidden":
        return f"{name}: {first['msg'].removeprefix('Value error, ')}"
    section: Any = root
    for part in first["loc"][:-1]:
        section = get_args(section)[1] if get_origin(section) is dict else section.model_fields[part].annotation
    known = [*getattr(section, "model_fields", ()), *also]
    close = difflib.get_close_matches(str(first["loc"][-1]).lower(), known, 1)
    return f"{name} is not a setting. " + (f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}")


def is_key(name: str) -> bool:
    """Names become Dagster partition keys and folder names, and neither takes every character."""
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name)) and "..." not in name


def check_name(name: str, kind: str) -> str:
    if not is_key(name):
        raise InputError(
            f"{name!r} cannot name a {kind}: use letters, digits, '_', '-' and '.', a letter or digit first"
        )
    return name


def read_toml(text: str, origin: str) -> dict[str, Any]:
    """Raises TOMLDecodeError too. What passes is shallow enough for everything that walks it by recursion."""
    too_deep = InputError(f"{origin}: nested more than {MAX_DEPTH} levels deep, which no setting is")
    # The parser's time and memory grow with the square of a dotted key's length.
    if re.search(rf"(?m)^[ \t\[]*+(?:[\w\"' -]++\.){{{8 * MAX_DEPTH}}}", text):
        raise too_deep
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        raise InputError(f"{origin}: holds a number with thousands of digits") from None
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH + 1):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for nest in nests for inner in nest]
    if level:
        raise too_deep
    return document


def _assignment(text: str) -> Layer:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key or key.startswith("#"):
        raise InputError(f"--set {text}: expected KEY=VALUE, such as crop.padding=0.3")
    origin = f"--set {key[:80]}"
    try:
        typed = read_toml(f"value = {value}", origin)["value"]
    except tomllib.TOMLDecodeError:
        typed = value
    try:
        layer = inner = read_toml(f"{key} = 0", origin)
    except tomllib.TOMLDecodeError:
        raise InputError(f"--set {key}: not a dotted key. Put a part that holds ':' or '/' in quotes") from None
    while isinstance(inner[name := next(iter(inner))], dict):
        inner = inner[name]
    inner[name] = typed
    return layer


def _merge(under: Layer, over: Layer) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = _merge(under[key], value) if both_tables else value
    return merged


def _depth_in(layer: object, place: tuple[object, ...]) -> int:
    return (
        1 + _depth_in(layer[place[0]], place[1:]) if place and isinstance(layer, Mapping) and place[0] in layer else 0
    )
