"""Reading the uid:// of a Godot 4 file from its text or binary header, or its .uid or .import file."""

import re
import struct
from pathlib import Path
from typing import BinaryIO

import zstandard

UID_PATTERN = r"uid://[a-z0-9]+"
SIDECARS = (".uid", ".import")  # these declare the uid of the file that they are named after

_TEXT = (".tscn", ".tres")
_BINARY = (".scn", ".res", ".meshlib", ".mesh", ".material", ".anim", ".shape", ".theme")
_SIDECAR_BYTES = 1024
_HEADER_BYTES = 128
_HAS_UID = 2  # a bit of the header's flags
_DIGITS = "abcdefghijklmnopqrstuvwxy012345678"  # Godot leaves out z and 9


def declared_uid(file: Path) -> str | None:
    if file.suffix not in (*SIDECARS, *_TEXT, *_BINARY):
        return None
    try:
        with file.open("rb") as stream:
            if file.suffix in _BINARY:
                return _uid_in(_binary_header(stream))
            header = stream.read(_SIDECAR_BYTES) if file.suffix in SIDECARS else stream.readline()
    except (OSError, ValueError, struct.error, zstandard.ZstdError):
        return None  # the engine reports a damaged file if it is ever loaded
    uid = re.search(UID_PATTERN, header.decode(errors="replace"))
    return uid[0] if uid else None


def _binary_header(stream: BinaryIO) -> bytes:
    magic = stream.read(4)
    if magic == b"RSRC":
        return stream.read(_HEADER_BYTES)
    _mode, block_size, total, _first_size = struct.unpack("<4I", stream.read(16))
    if magic != b"RSCC" or not block_size:
        raise ValueError("not a binary resource")
    stream.seek(4 * (total // block_size), 1)  # past the sizes of the other blocks
    return zstandard.ZstdDecompressor().stream_reader(stream).read(_HEADER_BYTES)


def _uid_in(header: bytes) -> str | None:
    # Five numbers give the byte order and versions. The type's name and an unused offset follow.
    (type_length,) = struct.unpack_from("<I", header, 20)
    flags, number = struct.unpack_from("<Iq", header, 24 + type_length + 8)
    if not flags & _HAS_UID or number <= 0:
        return None
    text = ""
    while number:
        number, digit = divmod(number, len(_DIGITS))
        text = _DIGITS[digit] + text
    return f"uid://{text}"
