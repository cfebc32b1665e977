"""Immutable files, stored once under the hash of their bytes."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from socium.errors import RESTORE, Damaged
from socium.home.disk import write_atomic

Reader = Callable[[Path], bytes]


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, data: bytes) -> str:
        path = self.path(key := hashlib.sha256(data).hexdigest())
        if path.exists() and path.read_bytes() == data:
            path.touch()  # A clean-up spares what was wanted lately.
        else:
            write_atomic(path, data)
        return key

    def get(self, key: str, read: Reader = Path.read_bytes) -> bytes:
        return read_verified(self.path(key), key, read)

    def path(self, key: str) -> Path:
        return self.folder / key[:2] / key


def read_verified(path: Path, sha256: str, read: Reader) -> bytes:
    """The bytes of a stored file, refused if they are not the ones that were written."""
    if not path.exists():
        raise Damaged(f"{path} is missing. {RESTORE}")
    data = read(path)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise Damaged(f"{path} was altered or cut short. {RESTORE}")
    return data
