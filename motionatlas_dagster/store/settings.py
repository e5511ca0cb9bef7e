"""Where the tables are kept, and where the video work runs."""

from pydantic import Field

from motionatlas_dagster.section import Section


class ComputeSettings(Section):
    processes: int | None = Field(None, ge=1, description="For the stages that decode video. Unset: one for each core.")
    video_timeout: float = Field(1800, gt=0, description="Seconds for one video in one stage, before it is rejected.")
