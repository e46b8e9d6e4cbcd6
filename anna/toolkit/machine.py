"""Sharing the machine with other runs."""

from anna.core.system.locks import try_lock
from anna.core.system.machine import free_memory, usable_cores

__all__ = ["free_memory", "try_lock", "usable_cores"]
