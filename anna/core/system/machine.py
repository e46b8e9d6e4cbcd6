"""How much of the machine a run may use: cores and accelerators."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from anna.core.errors import InputError

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")


def usable_cores(root: Path = Path("/")) -> int:
    """The number of cores that this process may use, given its CPU affinity and container quotas."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [quota for folder in _control_groups(root) if (quota := _quota(folder))]
    return max(1, math.floor(min([allowed, *quotas])))


def free_memory(root: Path = Path("/")) -> int:
    """The bytes of memory that this process can still allocate, given free RAM and container limits."""
    import psutil

    names = ("memory.max", "memory.limit_in_bytes")
    limits = [_read(group / name).strip() for group in _control_groups(root, "memory") for name in names]
    own = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(int(each) - own for each in limits if each.isdigit())])


def _control_groups(root: Path, controller: str = "cpu") -> Iterator[Path]:
    for line in ["0::/", f"0:{controller}:/", *_read(root / "proc/self/cgroup").splitlines()]:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def _quota(folder: Path) -> float | None:
    version_1 = _read(folder / "cpu.cfs_quota_us").split() + _read(folder / "cpu.cfs_period_us").split()
    match _read(folder / "cpu.max").split() or version_1:
        case [quota, period] if quota.isdigit() and period.isdigit():
            return int(quota) / int(period)
    return None


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def limit_threads(count: int) -> None:
    """Limit the threads of numeric libraries by environment variable. Call it before importing them."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(count)))


def lower_priority(niceness: int) -> None:
    """Lower this process's CPU priority. Threads and child processes that start later inherit it."""
    import psutil

    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(niceness, process.nice()))


def accelerators() -> list[str]:
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [name for name, available in present.items() if available]


def choose_device(wanted: str) -> str:
    """Check that the PyTorch device `wanted` exists, and return it. "auto" becomes "cpu" without a GPU."""
    if wanted == "auto":
        return "auto" if accelerators() else "cpu"
    if wanted != "cpu" and wanted not in accelerators():
        raise InputError(
            f"PyTorch finds no {wanted} device on this machine.",
            f"Use --device cpu, or install a build of PyTorch for {wanted} and its driver.",
        )
    return wanted
