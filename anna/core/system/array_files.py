"""Reading .npz files that may be damaged or hostile."""

import io
import math
import zipfile
from pathlib import Path
from typing import Literal

import numpy as np

from anna.core.system.archives import check_archive, read_member

NOT_NEGATIVE = range(2**63)


class Arrays(dict[str, np.ndarray]):
    """The arrays of an .npz, by name."""

    def checked(self, name: str, kind: type, *shape: int | None, within: range | None = None) -> np.ndarray:
        """Return a finite array of this kind and shape, in which None is any length, or raise ValueError."""
        array = self[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, own) for wanted, own in zip(shape, array.shape, strict=True)
        )
        if not (fits and np.issubdtype(array.dtype, kind)):
            raise ValueError(f"its array {name} is {array.dtype} of shape {array.shape}.")
        if array.size and np.issubdtype(kind, np.number):
            least, most = array.min().item(), array.max().item()
            if not math.isfinite(most - least):
                raise ValueError(f"its array {name} is not finite.")
            if within is not None and not within.start <= least <= most < within.stop:
                raise ValueError(f"its array {name} is out of range.")
        return array

    def __missing__(self, name: str) -> np.ndarray:
        raise ValueError(f"it has no array {name}.")


def read_arrays(path: Path, most_bytes: int) -> Arrays:
    """Raise ValueError if the file is missing or damaged, or would unpack to over `most_bytes`."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, most_bytes)
            members = archive.namelist()
            return Arrays(
                {name.removesuffix(".npy"): _array_in(read_member(archive, name)) for name in members}
            )
    except Exception as error:  # damage surfaces as many kinds of error, from zipfile, zlib and NumPy
        raise ValueError(str(error)) from error


def _array_in(data: bytes) -> np.ndarray:
    """`np.load` would allocate any size that the header claims."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    order: Literal["C", "F"] = "F" if is_fortran else "C"
    return np.frombuffer(file.getbuffer(), dtype, offset=file.tell()).reshape(shape, order=order)
