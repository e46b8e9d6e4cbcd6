"""`anna playtest`: finds a level's design faults, such as holes, traps and unreachable rooms."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.toolkit.settings import AnyPath, request_for

if TYPE_CHECKING:
    from anna import Listener
    from anna.plugins.godot.playtest.result import PlaytestResult


def playtest(
    scene: AnyPath | None = None,
    *,
    model: AnyPath | None = None,
    out: AnyPath | None = None,
    listeners: Iterable[Listener] = (),
    plugins: Iterable[object] = (),
    **settings: Any,
) -> PlaytestResult:
    """Playtest a level, as `anna playtest` does. Further keywords are settings, named as for `--set`."""
    request = request_for({"scene": scene, **settings}, plugins)
    from anna.plugins.godot.playtest.job import run_playtest

    return run_playtest(request, Path(model) if model else None, Path(out) if out else None, listeners)
