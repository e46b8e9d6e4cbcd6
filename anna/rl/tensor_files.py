"""Safely reads `torch.save` files. No code is run, and time and memory are bounded by the file's size."""

from __future__ import annotations

import io
import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from anna.core.system.archives import check_archive, unpacked_limit
from anna.rl.lazy_torch import torch

MAX_DEPTH = 32
_MOST_USES = 4  # how often one stored tensor may appear, since shared layers have several names
_SPARE_VALUES = 2**20
_MOST_NETWORKS = 16  # networks that may be built per stored one, as critics and targets may not be stored
_SPARE_PARAMETERS = 2**24
_LEAST_LAYER = 2**12  # each tensor counts as at least this many parameters, for its set-up time


def load_tensors(data: bytes) -> Any:
    """Load `torch.save` data safely, or raise ValueError with a clause that says what is wrong with it."""
    try:
        if data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_archive(archive, len(data))
                if any(each.compress_type != zipfile.ZIP_STORED for each in archive.infolist()):
                    raise ValueError("compressed")  # torch never compresses, and it could hide a bytearray
        if b"\nbytearray\n" in data:  # torch allows a bytearray, whose pickle can request any size
            raise TypeError("bytearray")
        value = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception as error:  # torch's own message advises unpickling the file
        raise ValueError("does not hold plain tensors") from error
    tensors = list(_tensors_in(value, len(data) + _SPARE_VALUES))
    if any(each.layout != torch.strided or each.is_meta for each in tensors):
        raise ValueError("does not hold plain tensors")
    if sum(each.nbytes for each in tensors) > unpacked_limit(_MOST_USES * len(data)):
        raise ValueError("declares larger tensors than it stores")
    return value


@contextmanager
def in_proportion_to(weights: Mapping[str, Any]) -> Iterator[None]:
    """Raise ValueError as soon as networks built inside the `with` block are far larger than `weights`."""
    room = _MOST_NETWORKS * sum(each.numel() for each in _tensors_in(weights)) + _SPARE_PARAMETERS

    def spend(module: torch.nn.Module, name: str, parameter: torch.Tensor) -> None:
        nonlocal room
        if torch.nn.parameter.is_lazy(parameter):
            return
        if (room := room - max(parameter.numel(), _LEAST_LAYER)) < 0:  # checked before its memory is written
            raise ValueError("It is far larger than the weights in the file.")

    with torch.nn.modules.module.register_module_parameter_registration_hook(spend):
        yield


def _tensors_in(value: Any, most_values: float = math.inf) -> Iterator[torch.Tensor]:
    """Yield the tensors in nested containers. Size and depth are capped, since a list may hold itself."""
    level = [value]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for each in level:
            if isinstance(each, torch.Tensor):
                yield each
            elif isinstance(each, Mapping | list | tuple | set):
                if (most_values := most_values - len(each)) < 0:
                    raise ValueError("declares more values than it stores")
                below += each.values() if isinstance(each, Mapping) else each
        if not (level := below):
            return
    raise ValueError(f"is nested more than {MAX_DEPTH} deep")
