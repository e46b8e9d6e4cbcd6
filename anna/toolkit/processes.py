"""Child processes that end when anna does."""

from anna.core.system import supervisor

__all__ = ["supervisor"]
