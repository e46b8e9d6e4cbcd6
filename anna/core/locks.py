"""Claims that one user's runs honour among themselves. They end with the process, however it ends."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from anna.core.files import cache_dir


@contextmanager
def try_lock(name: str) -> Iterator[bool]:
    """Hold the claim to `name` within the block. Yields False, at once, if another has it."""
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
