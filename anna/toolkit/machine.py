"""Helpers for sharing a machine with other runs: free memory, usable cores and locks."""

from anna.core.system.locks import try_lock
from anna.core.system.machine import free_memory, usable_cores

__all__ = ["free_memory", "try_lock", "usable_cores"]
