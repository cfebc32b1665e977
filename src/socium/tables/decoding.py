"""Get a file's text as UTF-8, or say what else the file is."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from socium.errors import SociumError
from socium.tables import limits
from socium.tables.cells import quoted

_SAVE = "Save the table as CSV or Parquet."
_SAVE_UTF8 = 'Save it as UTF-8 (in Excel, choose "CSV UTF-8").'

# Files are known by their content, since exports often carry the wrong extension.
_OTHER_BINARY = {
    rb"PK\x03\x04.*(xl/|\[Content_Types\]|opendocument)": "an Excel or other office file",
    rb"\xd0\xcf\x11\xe0": "an Excel or other office file",
    rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b|.{257}ustar[\0 ]": (
        "an archive, which must be unpacked first"
    ),
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01": "a Stata file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file",
    rb"%PDF-": "a PDF file",
    rb"SQLite format": "an SQLite database",
    rb"PAR1\x15": "a gzipped Parquet file, which must be unpacked first",
}
_OTHER_TEXT = {
    rb'\s*(\{\s*["}]|\[\s*[\[\]{"]|\[\s*-?[\d.]+\s*,[^\n]*\]\s*\Z)': "JSON",
    rb"(?i)\s*<(\?xml|!doctype|!--|html|head|meta|table|rss|feed)": "a web page or XML",
}
_BOMS = (  # UTF-32 first: its little-endian mark begins with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Western text has accents here and there inside words. These patterns show something else.
_NOT_WESTERN = re.compile(
    rb"[\xa1-\xff]{4}"  # Cyrillic, Greek, Chinese or Korean words
    rb"|(?<![A-Za-z\x80-\xff])[\xb0-\xff][\xa1-\xff](?![A-Za-z\x80-\xff])"  # one Chinese character
    rb"|[\x81\x83\x8d\x8f\x90\x9d]"  # Shift JIS, DOS
    rb"|[a-z][\x82\x87-\x8c\x8e\x9f]|[a-z][\x84\xa4\xb3\xb9][a-z]"  # Mac, DOS, Central European
    rb"|[\xc2-\xc5\xd0\xd1][\x80-\x90\x95-\xbf]|[\xe2-\xe9][\x80-\x9f][\x80-\xbf]"  # part UTF-8
)


def load_text(path: Path, notes: list[str]) -> bytes:
    """Read, unzip and recode the file. The result is valid UTF-8 with no byte-order mark."""
    data = _unpacked(path)
    _refuse_known(path.name, data, _OTHER_BINARY)
    if encoding := _wide_encoding(data):
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError:
            raise SociumError(
                f"{path.name} starts as {encoding.upper()} text but is damaged or cut short. "
                + _SAVE_UTF8
            ) from None
    data = data.removeprefix(codecs.BOM_UTF8)
    start = data[:4096]
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50 or start[:1] == b"\0":
        raise SociumError(f"{path.name} is a binary file, not a table of text. {_SAVE}")
    _refuse_known(path.name, data, _OTHER_TEXT)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return _from_western(path.name, data, error.start, notes)
    return data


def _unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    if not zipped:
        limits.check_bytes(path.name, path.stat().st_size)
        return path.read_bytes()
    try:
        with gzip.open(path) as unzipped:
            data = unzipped.read(limits.MAX_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise SociumError(
            f"{path.name} is a gzip file that is damaged or cut short. Download or copy it again."
        ) from None
    limits.check_bytes(path.name, len(data))
    return data


def _refuse_known(name: str, data: bytes, kinds: dict[bytes, str]) -> None:
    for pattern, kind in kinds.items():
        if re.match(pattern, data[:4096], re.DOTALL):
            raise SociumError(f"{name} is {kind}. {_SAVE}")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows as a zero in every second byte.
    even, odd = data[0:512:2], data[1:512:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) <= len(low) / 20:
            return encoding
    return None


def _from_western(name: str, data: bytes, position: int, notes: list[str]) -> bytes:
    """Read as Windows-1252, which is what Excel's plain "CSV" is in the West."""
    line = len(re.findall(rb"\r\n?|\n", data[:position])) + 1
    if not _NOT_WESTERN.search(data[:65536] + b"\n" + data[position : position + 65536]):
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            pass
        else:
            sample = text[max(position - 10, 0) : position + 10]
            notes.append(
                f"{name} is not UTF-8 and was read as Windows-1252, so line {line} has "
                f"{quoted(sample)}. If that looks wrong, save the file as UTF-8."
            )
            return text.encode()
    raise SociumError(
        f"{name}, line {line}: the byte 0x{data[position]:02X} is not UTF-8, and the file's "
        f"encoding cannot be told for sure. {_SAVE_UTF8}"
    )
