"""Where the tables are kept."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from motionatlas_dagster.config.section import Section


class StoreSettings(Section):
    url: str | None = Field(
        None,
        min_length=1,
        description="s3://BUCKET/PREFIX or a folder, for tables, pictures, replies and reviews. Unset: the workspace.",
    )


class S3Settings(Section):
    """Keys are never settings. What is unset here comes from the usual AWS_ variables."""

    endpoint: str | None = Field(
        None, description="The URL of a server other than Amazon's, such as http://minio:9000."
    )
    region: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
    """Unset: as the environment or the profile says."""
    profile: str | None = Field(None, description="An AWS profile, where one set of keys does not fit all sources.")
    anonymous: bool = Field(False, description="For a public bucket: send no keys.")
    retries: int = Field(5, ge=0, description="Retries of one request before the run stops.")

    @field_validator("endpoint")
    @classmethod
    def _a_server_without_keys(cls, endpoint: str | None) -> str | None:
        if endpoint is not None:
            if "@" in endpoint or "?" in endpoint:
                raise ValueError("holds no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment")
            if (parts := urlsplit(endpoint)).scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("expected http://HOST[:PORT] or https://HOST[:PORT]")
        return endpoint
