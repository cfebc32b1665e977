"""Records that carry their own hash, so that a change to one is noticed when it is read."""

import hashlib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from socium.errors import RESTORE, Damaged

M = TypeVar("M", bound=BaseModel)
_OPENING = b'{"sha256":"%s","record":'
_START = len(_OPENING % (b"0" * 64))


def sealed(record: BaseModel) -> bytes:
    return _wrapped(record.model_dump_json().encode())


def read_sealed(model: type[M], path: Path, remedy: str = RESTORE) -> M:
    try:
        data = path.read_bytes()
        if data == _wrapped(body := data[_START:-1]):
            return model.model_validate_json(body)
    except FileNotFoundError:
        raise Damaged(f"{path} is missing. {remedy}") from None
    except ValueError:
        pass
    raise Damaged(f"{path} was altered or cut short. {remedy}")


def _wrapped(body: bytes) -> bytes:
    return _OPENING % hashlib.sha256(body).hexdigest().encode() + body + b"}"
