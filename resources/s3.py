"""Under Dagster, every S3 request for sources, the store and checkpoints goes through dagster-aws."""

from dataclasses import replace
from typing import Any

from motionatlas_dagster.store.settings import S3Settings
from motionatlas_dagster.workspace import Workspace


def connect(settings: S3Settings) -> Any:
    """Its key fields stay unset, since Dagster stores and shows a resource's configuration."""
    from dagster_aws.s3 import S3Resource

    return S3Resource(
        endpoint_url=settings.endpoint,
        region_name=settings.region,
        profile_name=settings.profile,
        use_unsigned_session=settings.anonymous,
        max_attempts=settings.retries,
    ).get_client()


def connected(workspace: Workspace | None = None) -> Workspace:
    """The workspace, by default that of the environment, with dagster-aws as its way to S3."""
    return replace(workspace or Workspace.from_environment(), connect=connect)
