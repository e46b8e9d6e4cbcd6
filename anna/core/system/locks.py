"""File locks between one user's anna processes. A lock is released when its process ends in any way."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from anna.core.errors import InputError
from anna.core.system.files import cache_dir


@contextmanager
def try_lock(name: str) -> Iterator[bool]:
    """Hold the lock called `name` within the block. Yields False at once if another process holds it."""
    path = cache_dir() / "locks" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
    with ExitStack() as held:
        is_free = True
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path, timeout=0))
        except Timeout:
            is_free = False
        except OSError:
            pass  # a cache that cannot be written is no reason to refuse a run
        yield is_free


@contextmanager
def locked_folder(
    path: Path, make: Callable[[], None], *, kind: str, doing: str, flag: str
) -> Iterator[None]:
    """Create a job's folder with `make`, and lock it against other anna processes."""
    with ExitStack() as held:
        try:
            make()
            held.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout as error:
            raise InputError(
                f"Another anna is {doing} in {path}.", f"Stop it, or choose another {flag}."
            ) from error
        except OSError as error:
            raise InputError(
                f"Cannot use {path} as {kind}: {error.strerror}.", f"Choose another {flag}."
            ) from error
        yield
