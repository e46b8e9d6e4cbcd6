"""Keeping a command alive when the program that reads its output has gone, as `head` and `tee` do."""

import errno
import io
import os
import sys
from typing import Any

_READER_GONE = (errno.EPIPE, errno.EINVAL)  # the second is what Windows gives


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
        with io.FileIO(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), self.fileno())  # for native code and child processes too
        return super().write(data)


def outlive_readers() -> None:
    """From now on, discard what is printed to a closed pipe, whether by anna, a plugin or a scene."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is getattr(sys, f"__{name}__") and stream and not stream.isatty():
            stream.flush()
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))
