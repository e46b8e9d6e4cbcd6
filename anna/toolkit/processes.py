"""Child processes that end when anna does."""

from anna.core.system import supervisor
from anna.core.system.processes import kill_supervised, start_supervised

__all__ = ["kill_supervised", "start_supervised", "supervisor"]
