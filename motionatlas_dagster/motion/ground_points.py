"""What a user knows of a video's ground."""

from typing import Self

from pydantic import Field, model_validator

from motionatlas_dagster.config.section import Section


class GroundPoints(Section):
    pixels: list[tuple[float, float]] = Field(
        max_length=1000, description="Four or more points on level ground: x, y from the picture's top left corner."
    )
    metres: list[tuple[float, float]] = Field(max_length=1000, description="Their places on the ground, in that order.")
    frame: int = Field(0, ge=0, description="The frame that the pixels were read from.")
    still_camera: bool = Field(
        False, description="The camera is fixed, so the points also hold across frames in which it was not measured."
    )

    @model_validator(mode="after")
    def _fix_a_plane(self) -> Self:
        # Imported here, so that settings without ground points load no OpenCV.
        from motionatlas_dagster.motion.homography import ground_homography

        ground_homography(self.pixels, self.metres)
        return self
