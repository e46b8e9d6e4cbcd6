"""Starting NVIDIA Warp, and loading its kernels."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import warp as wp

from anna.core.system.files import cache_dir

log = logging.getLogger(__name__)

# Like CUDA, a CPU may then fuse some arithmetic. NaN and infinity keep their meaning, which kernels rely on.
_REORDERING = "-ffp-contract=fast -freciprocal-math -fno-signed-zeros"
HOT_KERNELS = {  # the options of the modules that run at every step
    "enable_backward": False,
    "max_unroll": 0,
    "cpu_compiler_flags": f"{wp.config.cpu_compiler_flags or '-march=native'} {_REORDERING}",
}


def start_warp() -> None:
    (cache_dir() / "kernels").mkdir(parents=True, exist_ok=True)
    if wp.config.kernel_cache_dir is None:
        wp.config.kernel_cache_dir = str(cache_dir() / "kernels")
        wp.config.log_level = wp.LOG_WARNING
        with _muted_stderr():
            wp.init()


def load_kernels(kernels: ModuleType, purpose: str, device: str = "cpu") -> None:
    """Load a module of Warp kernels, and log a message if it has to be compiled first."""
    start_warp()
    module = wp.get_module(kernels.__name__)
    compiled = cache_dir() / "kernels" / f"{module.get_module_identifier()}.{device}.{wp.__version__}"
    if not compiled.exists():
        log.info("Compiling the kernels for %s. This takes a few seconds, once.", purpose)
    wp.load_module(kernels, device=device)
    compiled.touch()


def rows_of(struct: Any, count: int) -> np.ndarray:
    return np.zeros(count, struct.numpy_dtype())


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """Mute file descriptor 2, where Warp's native library warns on every machine without CUDA."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
