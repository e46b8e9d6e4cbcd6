"""Layouts: the named, versioned meanings of an agent's observation and actions. A model records its own."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from anna.core.errors import InputError
from anna.nav.level import Level
from anna.nav.levels.actors import Kind


@dataclass(frozen=True)
class Layout:
    name: str
    version: int


NAVIGATION = Layout("navigation", 1)  # observation.py and controls.py
WITH_PLATFORMS = Layout("navigation-with-platforms", 1)  # four of its numbers describe the nearest platform


def layout_for(level: Level) -> Layout:
    return WITH_PLATFORMS if level.numbers_of(Kind.PLATFORM) else NAVIGATION


def layout_of(about: Mapping[str, Any]) -> Layout:
    """Return a model's observation layout from its `Scene.about`. The default is `NAVIGATION`."""
    stored = about.get("layout", asdict(NAVIGATION))
    for layout in (NAVIGATION, WITH_PLATFORMS):
        if stored == asdict(layout):
            return layout
    raise InputError(
        f"The model senses and acts by a layout that this anna lacks: {stored}.", "Upgrade anna."
    )
