"""Where the video work runs."""

import os

from pydantic import Field

from motionatlas_dagster.config.section import Section


class ComputeSettings(Section):
    processes: int | None = Field(None, ge=1, description="Processes that decode video. Unset: one for each core.")
    video_timeout: float = Field(1800, gt=0, description="Seconds for one video in one stage, before it is rejected.")
    scheduler: str | None = Field(
        None, min_length=1, description="A Dask scheduler, tcp://HOST:PORT, whose workers decode video instead."
    )
    scheduler_timeout: float = Field(30, gt=0, description="Seconds to wait for the scheduler to answer.")
    worker_timeout: float = Field(3600, gt=0, description="Seconds to wait while the scheduler has no worker.")

    @property
    def width(self) -> int:
        """How many processes work at once on this machine. A batch system or a container may allow only some cores."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.processes or cores or 1
