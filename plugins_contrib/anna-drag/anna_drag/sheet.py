"""A CSV file as rows of text, whatever its encoding and its delimiter."""

import codecs
import csv
import io
import re
from collections import Counter
from pathlib import Path

import anna

MAX_BYTES = 64 * 2**20
MAX_COLUMNS = 2048
MAX_FIELDS = 10_000_000  # rows times columns

_MARKS = (
    *((mark, "utf-32") for mark in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    *((mark, "utf-16") for mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = "\t;|,"  # the comma last, since it may be a decimal mark
_SAMPLE_LINES = 200
_SHORTEN = "Keep the cells and the weeks that you need."
_UNSEEN = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # as East Asian keyboards type ASCII


def read_rows(path: Path) -> list[list[str]]:
    """Return every row. Empty rows are kept, so that row numbers match a spreadsheet's."""
    text = re.sub(r"\r+\n?", lambda end: "\n" * (1 if "\n" in end[0] else len(end[0])), _read_text(path))
    if hint := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = _delimiter_of(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    width = 1
    try:
        for row in reader:
            rows.append([field.strip() for field in row])
            width = max(width, len(rows[-1]))
            if width > MAX_COLUMNS or len(rows) * width > MAX_FIELDS:
                raise anna.InputError(
                    f"{path.name}, row {reader.line_num}: the table is over the limit of "
                    f"{MAX_COLUMNS:,} columns or {MAX_FIELDS:,} fields.",
                    _SHORTEN,
                )
    except csv.Error as error:
        raise anna.InputError(
            f"{path.name}, row {reader.line_num}: {error}.", "Check its quotation marks, and save it as CSV."
        ) from error
    return rows


def column_name(index: int) -> str:
    """Return a column's name in a spreadsheet: A for 0, and AA for 26."""
    rest, letter = divmod(index, 26)
    return (column_name(rest - 1) if rest else "") + chr(ord("A") + letter)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise anna.InputError(
            f"Cannot read the trace {path}: {error.strerror}.", "Name a CSV file with --set trace=FILE."
        ) from error
    if len(data) > MAX_BYTES:
        raise anna.InputError(f"{path.name} is over the limit of {MAX_BYTES // 2**20} MiB.", _SHORTEN)
    if data.startswith(_WORKBOOKS):
        raise anna.InputError(f"{path.name} is a workbook.", "Save its sheet as CSV.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data.count(0) > len(data) / 4:
        encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:  # only a heading can depend on which code page it is
        text = data.decode("cp1252" if encoding == "utf-8" else encoding, "replace")
    return text.translate(_UNSEEN | _FULL_WIDTH)


def _delimiter_of(text: str) -> str:
    """Return the delimiter that splits most of the last lines that hold numbers."""
    lines = [line.strip(" ") for line in text.split("\n") if re.search(r"\d", line)][-_SAMPLE_LINES:]
    counts: Counter[str] = Counter()
    for line in lines:
        bare = re.sub(r'"[^"]*"', "", line)
        if re.fullmatch(r"[01],(\d\d+|[2-9])|\d+,\d+\s?%", bare):  # one column, with a decimal comma
            counts["\t"] += 1
        elif found := next((each for each in _DELIMITERS if each in bare), None):
            counts[found] += 1
        else:
            counts[" " if re.search(r"\d +[\d.]", bare) else "\t"] += 1
    return counts.most_common(1)[0][0] if counts else ","
