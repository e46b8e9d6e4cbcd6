"""Child processes that end when anna does."""

from anna.core.system import supervisor
from anna.core.system.processes import OWN_SESSION, kill_supervised, start_supervised

__all__ = ["OWN_SESSION", "kill_supervised", "start_supervised", "supervisor"]
