"""Layouts: the named, versioned meanings of an agent's observation and actions. A model records its own."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from anna.core.errors import InputError


@dataclass(frozen=True)
class Layout:
    name: str
    version: int


NAVIGATION = Layout("navigation", 1)  # kernels/observation.py and controls.py
ROUTE = Layout("route", 1)  # kernels/route_observation.py and controls.py
ROUTE_2D = Layout("route-2d", 1)  # the same, with the rays and the moves of a 2D pilot
LAYOUTS = {layout.name: layout for layout in (NAVIGATION, ROUTE, ROUTE_2D)}
WIDTHS = {NAVIGATION: 46, ROUTE: 48, ROUTE_2D: 48}


def observation_space(layout: Layout) -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (WIDTHS[layout],), np.float32)


def layout_of(about: Mapping[str, Any]) -> Layout:
    """Return a model's observation layout from its `Scene.about`. The default is `NAVIGATION`."""
    stored = about.get("layout", asdict(NAVIGATION))
    for layout in LAYOUTS.values():
        if stored == asdict(layout):
            return layout
    raise InputError(
        f"The model senses and acts by a layout that this anna lacks: {stored}.", "Upgrade anna."
    )
