"""The stage that gives users the numbers: every entity's path and the camera's, frame by frame."""

import difflib
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from motionatlas_dagster.context import CheckResult, Context, StageContext, Work, stage
from motionatlas_dagster.engine.tables import ENTITIES, TRACKS, TRAJECTORIES
from motionatlas_dagster.media.track import Track
from motionatlas_dagster.motion.ground_points import GroundPoints
from motionatlas_dagster.motion.metres import ground_homographies, places_in_metres, speeds
from motionatlas_dagster.motion.moments import find_moments
from motionatlas_dagster.motion.paths import VideoCamera, entity_path, video_camera
from motionatlas_dagster.motion.trajectory import Floats, Trajectory
from motionatlas_dagster.store.table import Item, Table


@dataclass(frozen=True, slots=True)
class PathRow:
    """Lengths are pixels of the video unless they say otherwise, and None is unknown."""

    entity_id: str
    video: str
    frame: int
    time: float
    annotated: bool
    stretch: int | None
    x: float | None
    y: float | None
    width: float | None
    height: float | None
    scene_x: float | None
    scene_y: float | None
    scene_size: float | None
    x_metres: float | None
    y_metres: float | None
    metres_per_second: float | None


@dataclass(frozen=True, slots=True)
class CameraPathRow:
    video: str
    frame: int
    time: float
    stretch: int | None
    pan: float | None
    tilt: float | None
    zoom: float | None


PATHS = Table("paths", PathRow)
CAMERA_PATHS = Table("camera_paths", CameraPathRow, "paths")


def ground_points_name_videos(context: Context) -> CheckResult:
    """Every video that has ground points is one of the source's."""
    given = context.settings.ground
    videos = {row.video for row in context.tables.rows(ENTITIES, context.partition)} if given else set()
    unknown = sorted(given.keys() - videos)
    if not unknown:
        return True, "", {"videos with ground points": len(given)}
    hint = "".join(f" Did you mean {close!r}?" for close in difflib.get_close_matches(unknown[0], videos, 1))
    wrong = f"there are ground points for {unknown[0]!r}, but no entity is in a video of that name.{hint}"
    return False, wrong, {"unknown videos": len(unknown), "such as": unknown[0]}


@stage(
    reads=[ENTITIES, TRACKS, TRAJECTORIES],
    writes=[PATHS, CAMERA_PATHS],
    settings=["measure.enabled", "ground"],
    scope="video",
    warnings=[ground_points_name_videos],
    version=1,
)
def paths(context: StageContext) -> Work:
    """Each entity's place and the camera's pan, tilt and zoom in every frame; with ground points, metres and m/s."""
    enabled, ground = context.settings.measure.enabled, context.settings.ground
    return Work(lambda items: _of_video(items, ground.get(items[0].video)) if enabled else ())


def _of_video(items: list[Item], points: GroundPoints | None) -> Iterator[PathRow | CameraPathRow]:
    trajectories = [Trajectory.from_bytes(item.one(TRAJECTORIES).data) for item in items]
    camera, video = video_camera(trajectories), items[0].one(ENTITIES)
    size, time_of = (video.width, video.height), dict[int, float]()
    homographies = ground_homographies(points, camera, size, video.frame_count) if points else None
    for item, trajectory in zip(items, trajectories, strict=True):
        stored = item.one(TRACKS)
        times = np.array(stored.times[:-1])
        path = entity_path(trajectory, Track.from_json(stored.regions), times, size)
        time_of |= dict(zip(path.frames.tolist(), times.tolist(), strict=True))
        places = np.full((len(times), 2), np.nan)
        if homographies is not None:
            places = places_in_metres(path, times, homographies, size, find_moments(trajectory))
        corner, far_corner = path.boxes[:, :2], path.boxes[:, 2:]
        pixels = np.column_stack([(corner + far_corner) / 2, far_corner - corner, path.scene, path.scene_size])
        numbers = np.column_stack([pixels.round(2), places.round(3), speeds(places, times).round(3)])
        for frame, annotated, stretch, known in zip(
            path.frames.tolist(), path.annotated.tolist(), path.stretch.tolist(), _nullable(numbers), strict=True
        ):
            yield PathRow(item.id, item.video, frame, time_of[frame], annotated, _numbered(stretch), *known)
    yield from _camera_rows(video.video, camera, time_of, max(size))


def _camera_rows(video: str, camera: VideoCamera, time_of: dict[int, float], side: int) -> Iterator[CameraPathRow]:
    pan, stretches = camera.pan * side, camera.stretch
    numbers = np.column_stack([pan.real.round(2), pan.imag.round(2), camera.zoom.round(5)])
    known = _nullable(np.where(stretches[:, None] < 0, np.nan, numbers))
    for frame in sorted(time_of):
        yield CameraPathRow(video, frame, time_of[frame], _numbered(int(stretches[frame])), *known[frame])


def _nullable(numbers: Floats) -> list[list[float | None]]:
    return [[None if math.isnan(number) else number for number in row] for row in numbers.tolist()]


def _numbered(stretch: int) -> int | None:
    return None if stretch < 0 else stretch
