"""The text in a file of unknown kind, however it is packed."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from socium.workflows.withdrawing.words import Words

UNREADABLE = (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, pa.ArrowException)
_BLOCK, _OVERLAP, _DEEPEST = 2**24, 1024, 4
_ESCAPES = re.compile(r"(\\u[0-9a-fA-F]{4})+")


def is_in(words: Words, path: Path) -> bool:
    """Raises one of UNREADABLE for a file that is damaged or encrypted."""
    with path.open("rb") as file:
        return bool(words.phrases) and any(words.found(own).any() for own in _texts(file, 0))


def _texts(file: IO[bytes], depth: int) -> Iterator[pa.Array]:
    start = file.read(5)
    file.seek(0)
    if start.startswith(b"PK\x03\x04") and depth < _DEEPEST:
        with ZipFile(file) as archive:
            for entry in archive.infolist():
                with archive.open(entry) as member:
                    yield from _texts(member, depth + 1)
    elif start.startswith(b"\x1f\x8b") and depth < _DEEPEST:
        yield from _texts(io.BufferedReader(gzip.GzipFile(fileobj=file)), depth + 1)
    elif start.startswith(b"PAR1"):
        table = pq.ParquetFile(io.BytesIO(file.read()) if depth else file, pre_buffer=False)
        for batch in table.iter_batches(use_threads=False):
            for values in batch.columns:
                own = values.dictionary if pa.types.is_dictionary(values.type) else values
                if own.type in (pa.string(), pa.large_string()):
                    yield own
    else:
        is_wide, last = start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), b""
        wide = "utf-16-le" if start.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
        while block := file.read(_BLOCK):
            text = (last + block).decode(wide if is_wide else "utf-8", "replace")
            yield pa.array([text, _plain(text, start == b"<?xml")], pa.large_string())
            if "\ufffd" in text:
                yield pa.array([(last + block).decode("cp1252", "replace")], pa.large_string())
            last = block[-_OVERLAP:]


def _plain(text: str, is_xml: bool) -> str:
    """Word cuts a sentence into runs, captions wrap it, and JSON may escape its letters."""

    def letters(found: re.Match[str]) -> str:
        return bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace")

    text = re.sub("<[^<>]*>", "", text) if is_xml else _ESCAPES.sub(letters, text)
    return text.replace("\r", "").replace("\n", " ")
