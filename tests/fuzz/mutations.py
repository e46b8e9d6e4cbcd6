"""Spoiling sound input, a little at a time."""

import copy
import io
import json
import math
import re
import struct
import zipfile
from pathlib import Path

import numpy as np
import torch

ODD_NUMBERS = [0, -1, 1, 2, 0.5, -0.0, 1e-30, 1e30, 2**15, 10**6, 2**31, math.nan, math.inf, -math.inf]
ODD_VALUES = [
    *ODD_NUMBERS,
    *(2**63, 10**400, 1e308, None, True, "", ".", "\0", "$\\x{$", "\ud800", "object", "x" * 5000),
    *([], {}, [[]], [None], {"": {}}, [2**15] * 2, [10**6] * 3, [1] * 100),
]
_DEEP = "@deep@"


def spoilt_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.choice([0, rng.randint(0, len(data)), max(0, len(data) - rng.randint(0, 200))])
        match rng.randrange(6):
            case 0:
                del data[at : at + rng.choice([1, 8, len(data)])]
            case 1:
                data[at:at] = data[at : at + rng.randint(1, 8)] * rng.choice([1, 5000])
            case 2:
                data[at // 4 * 4 : at // 4 * 4 + 4] = struct.pack("<f", rng.choice(ODD_NUMBERS))
            case 3:
                data[at : at + 4] = struct.pack("<I", rng.choice([0, 2**28, 2**31, 2**32 - 1]))
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def spoilt(rng, value, odd_values=ODD_VALUES):
    """A copy of nested lists and dicts, in which one value is gone or replaced."""
    if isinstance(value, np.ndarray | torch.Tensor) and rng.random() < 0.8:
        return _spoilt_array(rng, value)
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.05:
        return rng.choice(odd_values)
    changed = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del changed[key]
    else:
        changed[key] = spoilt(rng, value[key], odd_values)
    return changed


def spoilt_json(rng, value):
    if rng.random() < 0.1:
        return spoilt_bytes(rng, json.dumps(value).encode())
    depth = rng.choice([500, 100_000])
    text = json.dumps(spoilt(rng, value, [*ODD_VALUES, _DEEP]))
    return text.replace(f'"{_DEEP}"', "[" * depth + "]" * depth).encode()


def _spoilt_array(rng, array):
    if isinstance(array, torch.Tensor):
        if rng.random() < 0.2:
            return torch.zeros(1).expand(*[10**6] * 2)
        return torch.from_numpy(np.array(_spoilt_array(rng, array.numpy())))
    with np.errstate(all="ignore"):
        match rng.randrange(5):
            case 0:
                return array.ravel()[: rng.randrange(3)]
            case 1:
                return array[None]
            case 2 if not array.dtype.names:
                return array.astype(rng.choice(["?", "i8", "f2", "f8", "c8"]))
        changed = array.copy()
        changed.flat[: rng.choice([1, array.size])] = np.array(rng.choice(ODD_NUMBERS)).astype(array.dtype)
        return changed


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def spoilt_npz(rng, sound):
    """Write a copy of an .npz in which an array, an array's header, the JSON `facts` or the zip is spoilt."""
    with np.load(sound) as stored:
        arrays = dict(stored)
    path, name = Path(sound.name), rng.choice([*arrays, *["facts"] * 3 * ("facts" in arrays)])
    if (chance := rng.random()) < 0.1:
        path.write_bytes(spoilt_bytes(rng, sound.read_bytes()))
    elif chance < 0.2:
        members = members_of(sound)
        data = re.sub(rb"\((\d+,.*?\), }) {9}", rb"(999999999\1", members[f"{name}.npy"], count=1)
        path.write_bytes(zipped(members | {f"{name}.npy": rng.choice([data, spoilt_bytes(rng, data)])}))
    elif name == "facts":
        facts = spoilt_json(rng, json.loads(str(arrays[name]))).decode(errors="replace")
        np.savez(path, **arrays | {name: facts})
    else:
        np.savez(path, **arrays | {name: spoilt(rng, arrays[name])})
    return path


def saved(tensors):
    file = io.BytesIO()
    torch.save(tensors, file)
    return file.getvalue()


def spoilt_tensors(rng, data):
    """Of what `torch.save` wrote: a value, or the pickle that describes them all."""
    if rng.random() < 0.7:
        return saved(spoilt(rng, torch.load(io.BytesIO(data), weights_only=True)))
    members = members_of(io.BytesIO(data))
    name = next(name for name in members if name.endswith("data.pkl"))
    return zipped(members | {name: spoilt_bytes(rng, members[name])})
