"""The home: one folder for pools, signals, studies, runs, the cache and the config."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from socium.errors import RESTORE, Damaged, SociumError, listed
from socium.home.blobs import Blobs
from socium.home.database import TABLES
from socium.home.disk import Database, write_atomic

FORMAT = 1


class Home:
    """An opened home.

    `allowed` limits which of the person's files may be read: the inbox and those folders.
    None means no limit, which is right when the person names the file themselves.
    """

    def __init__(self, path: Path | None = None, allowed: Sequence[Path] | None = None) -> None:
        chosen = path or os.environ.get("SOCIUM_HOME") or user_data_path("socium", appauthor=False)
        self.path = Path(chosen).expanduser().resolve()
        if os.fsencode(self.path) != str(self.path).encode(errors="replace"):
            # LanceDB and DuckDB would look for it under other bytes.
            raise SociumError(
                f"The home's path {str(self.path)!a} is not UTF-8 here. Use a UTF-8 locale, set "
                "PYTHONUTF8=1, or choose another --home."
            )
        self.inbox = self.path / "inbox"
        self.signals = self.path / "signals"
        self.database = self.path / "studies.db"
        self.blobs = Blobs(self.path / "blobs")
        self.token = self.path / "mcp-token"
        self.allowed = (
            None if allowed is None else [p.expanduser().resolve() for p in (self.inbox, *allowed)]
        )
        self._check_format()
        # SQLite would take a lost file for a new one, and then every blob for a leftover.
        if self.blobs.folder.exists() and not (
            self.database.exists() and self.database.stat().st_size
        ):
            raise Damaged(f"{self.database} is missing or empty. {RESTORE}")
        self.inbox.mkdir(exist_ok=True)

    @property
    def is_served(self) -> bool:
        """Whether an assistant's tools use it, and not the person themselves."""
        return self.allowed is not None

    def open_database(self) -> Database:
        """The one for studies, checkpoints and allowances."""
        return Database(self.database, TABLES)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with (
            closing(Database(self.database, TABLES, durable=True)) as file,
            file.transaction() as db,
        ):
            yield db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The database as it is at one moment, without holding up any writer."""
        with closing(self.open_database()) as file, file.statements() as db, db:
            db.execute("BEGIN")
            yield db

    def run_folder(self, version: str) -> Path:
        return self.path / "runs" / version[:32]

    def sights_folder(self, version: str) -> Path:
        return self.path / "cache" / "sights" / version[:32]

    def locate(self, file: str | Path) -> Path:
        """The real path of a file to read, if the person allowed reading there."""
        start = Path() if self.allowed is None else self.inbox
        try:
            path = start / Path(file).expanduser()
            # Windows signs in to a network share merely to resolve a path on it.
            drives = {folder.drive.lower() for folder in self.allowed or [path]}
            is_far = path.drive.startswith("\\") and path.drive.lower() not in drives
            path = path if is_far else path.resolve()
        except (RuntimeError, ValueError) as error:
            raise SociumError(f"{str(file)!r} is not a usable path: {error}") from None
        if is_far or not self.may_read(path):
            raise SociumError(
                f"{file} is outside the folders that may be read: {listed(self.allowed or ())}. "
                "Ask the person to copy it into the inbox, or to start the server with --allow "
                "FOLDER."
            )
        return path

    def may_read(self, path: Path) -> bool:
        """An allowed folder may hold the home, whose keys and records stay out of reach."""
        if self.allowed is None:
            return True
        path = Path(os.path.realpath(path))
        for folder in path.parents:
            # On a Mac, resolving a path does not settle its case.
            if os.path.exists(folder) and folder.samefile(self.path):  # noqa: PTH110
                path = self.path / path.relative_to(folder)
                break
        holders = [folder for folder in self.allowed if path.is_relative_to(folder)]
        if path.is_relative_to(self.path) and not path.is_relative_to(self.path / "exports"):
            return any(self.path in folder.parents for folder in holders)
        return bool(holders)

    def output(self, folder: str, name: str) -> Path:
        """Where to write a file whose place the person did not name."""
        path = Path(os.path.realpath(self.path / folder / name))
        if self.allowed is not None and not (
            path.parent == self.path / folder or any(map(path.is_relative_to, self.allowed[1:]))
        ):
            raise SociumError(
                f"{self.path / folder / name} is a link to outside the home, where tools may not "
                "write. Ask the person to remove the link, or to start the server with --allow."
            )
        return path

    def _check_format(self) -> None:
        marker = self.path / "home.json"
        if self.path.is_file():
            raise SociumError(f"The home {self.path} is a file. Name a folder instead.")
        if not marker.exists():
            write_atomic(marker, json.dumps({"format": FORMAT}).encode())
        try:
            found = int(json.loads(marker.read_bytes())["format"])
        except (ValueError, KeyError, TypeError):
            raise SociumError(
                f"{marker} does not state a format. Restore it, or choose another --home."
            ) from None
        if found > FORMAT:
            raise SociumError(
                f"The home {self.path} has format {found}, and this Socium reads up to {FORMAT}. "
                "Upgrade Socium; the home is untouched."
            )
