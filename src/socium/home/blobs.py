"""Immutable files, stored once under the hash of their bytes."""

import hashlib
from pathlib import Path

from socium.errors import SociumError
from socium.home.disk import write_atomic


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()
        path = self._path(key)
        if not path.exists() or path.read_bytes() != data:
            write_atomic(path, data)
        return key

    def get(self, key: str) -> bytes:
        return read_verified(self._path(key), key)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key


def read_verified(path: Path, sha256: str) -> bytes:
    """The bytes of a stored file, refused if they are not the ones that were written."""
    if not path.exists():
        raise SociumError(f"{path} is missing. Restore it from a backup of the home.")
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise SociumError(f"{path} was altered or cut short. Restore it from a backup of the home.")
    return data
