"""Storing huge tensors, such as a replay buffer, in a checkpoint's zip, and memory-mapping them back."""

import math
import struct
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from anna.rl.lazy_torch import torch

LEAST_BYTES = 2**23
_MARK = "anna.bulk"
_CHUNK = 2**20
_ALIGNMENT = 64


def set_aside(state: Any, archive: zipfile.ZipFile, file: BinaryIO) -> Any:
    """Write large tensors to `archive` (open on `file`), uncopied. Return `state` with placeholders."""

    def write(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.nbytes < LEAST_BYTES:
            return value
        name = f"bulk/{len(archive.filelist)}"
        data = value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()
        with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
            member.write(bytes(-file.tell() % _ALIGNMENT))
            for start in range(0, len(data), _CHUNK):
                member.write(data[start : start + _CHUNK].data)
        return {_MARK: name, "dtype": value.dtype, "shape": tuple(value.shape)}

    return _map_leaves(write, state)


def locate(state: Any, archive: zipfile.ZipFile, path: Path) -> Any:
    """Validate the zip entries behind the placeholders in `state`, and add each tensor's file offset."""

    def find(note: Any) -> Any:
        if not _is_note(note):
            return note
        info, size = archive.getinfo(note[_MARK]), math.prod(note["shape"]) * note["dtype"].itemsize
        if info.compress_type != zipfile.ZIP_STORED or not 0 <= info.file_size - size < _ALIGNMENT:
            raise ValueError(f"{info.filename} is not as anna wrote it")
        with archive.open(info) as member:
            while member.read(_CHUNK):  # reading to the end verifies the checksum
                pass
        with path.open("rb") as file:
            file.seek(info.header_offset + 26)
            header = 30 + sum(struct.unpack("<HH", file.read(4)))  # with the name and the extra field
        return note | {"offset": info.header_offset + header + info.file_size - size, "size": size}

    return _map_leaves(find, state)


def mapped(state: Any, path: Path) -> Any:
    """Replace the placeholders from `locate` with memory-mapped tensors, which keep the file open."""

    def read(note: Any) -> Any:
        if not _is_note(note):
            return note
        data = np.memmap(path, np.uint8, "c", note["offset"], note["size"])
        return torch.from_numpy(data).view(note["dtype"]).view(note["shape"])

    return _map_leaves(read, state)


def _is_note(value: Any) -> bool:
    return isinstance(value, Mapping) and _MARK in value


def _map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, Mapping) and not _is_note(value):
        return {key: _map_leaves(function, each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_leaves(function, each) for each in value)
    return function(value)
