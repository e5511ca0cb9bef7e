"""What people decide is kept one record to a file, so that a later record never overwrites an earlier one."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from motionatlas_dagster.core.hashing import digest
from motionatlas_dagster.errors import InputError
from motionatlas_dagster.store.blobs import Store

Record = TypeVar("Record", bound=BaseModel)


def append_record(store: Store, folder: str, record: BaseModel) -> None:
    # A count orders records even where clocks disagree; the hash keeps two made at once apart.
    number = max((int(_number(key)) for key in _keys(store, folder)), default=0) + 1
    data = record.model_dump_json(indent=2)
    store.write(f"{folder}/{number:06}-{digest(data)[:12]}.json", data.encode())


def read_records(store: Store, folder: str, form: type[Record], what: str) -> Iterator[Record]:
    """Folder by folder, oldest first. `what` names a record in the message about a damaged file."""
    for key in sorted(_keys(store, folder)):
        try:
            yield form.model_validate_json(store.read(key).decode("utf-8-sig"))
        except (ValidationError, UnicodeDecodeError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else "not UTF-8 text"
            raise InputError(f"{store.uri(key)}: not {what} ({cause}). Restore or delete it") from None


def _keys(store: Store, folder: str) -> Iterator[str]:
    return (key for key in store.keys(folder) if key.endswith(".json") and _number(key).isdecimal())


def _number(key: str) -> str:
    return key.rpartition("/")[2][:6]
