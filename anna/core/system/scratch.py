"""Temporary folders that do not pile up: making one removes those that killed processes left behind."""

import secrets
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from anna.core.system.files import cache_dir

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LOCK_SUFFIX = ".in-use"


class ScratchFolder:
    """A private temporary folder, in `parent` or else the system's. A `with` block yields its path.

    A lock beside the folder shows that it is in use. The system releases the lock however its process ends.
    """

    def __init__(self, purpose: str, parent: Path | None = None) -> None:
        parent = (parent or Path(tempfile.gettempdir())).absolute()
        parent.mkdir(parents=True, exist_ok=True)
        for folder in [file.with_suffix("") for file in parent.glob(f"anna-*{_LOCK_SUFFIX}")]:
            with suppress(OSError):  # it is in use, or is another user's
                _remove(folder, _lock(folder, timeout=0))
        self.path = parent / f"anna-{purpose}-{secrets.token_hex(6)}"
        self._lock = _lock(self.path, timeout=-1)
        self._finalizer = weakref.finalize(self, _remove, self.path, self._lock)
        self.path.mkdir(0o700)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()

    def remove(self) -> None:
        self._finalizer()

    def keep(self) -> None:
        """Leave the folder for good."""
        self._finalizer.detach()
        _unlock(self._lock)


@contextmanager
def passing_log_dir() -> Iterator[Path]:
    """Yield a temporary log folder for a command with no run folder. Its logs are kept after an error."""
    try:
        scratch = ScratchFolder("logs", cache_dir() / "logs")
    except OSError:  # a cache that cannot be written is no reason to refuse a run
        scratch = ScratchFolder("logs")
    with scratch as folder:
        try:
            yield folder
        except Exception:
            if any(folder.glob("*")):
                scratch.keep()
            raise


def _lock(folder: Path, timeout: float) -> "BaseFileLock":
    from filelock import FileLock  # late, since `anna --help` imports this module

    lock = FileLock(f"{folder}{_LOCK_SUFFIX}", mode=0o600, thread_local=False)
    lock.acquire(timeout)
    return lock


def _unlock(lock: "BaseFileLock") -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _remove(folder: Path, lock: "BaseFileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _unlock(lock)
    with suppress(OSError):
        if folder.exists():  # Windows keeps a file that is still open, so a later call has to try again
            Path(lock.lock_file).touch(0o600)
