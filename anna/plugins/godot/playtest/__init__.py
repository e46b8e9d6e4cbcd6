"""`anna playtest`: finds a level's design faults, such as holes, traps and unreachable rooms."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna import InputError
from anna.toolkit.settings import AnyPath, request_for

if TYPE_CHECKING:
    from anna import Listener
    from anna.plugins.godot.playtest.result import PlaytestResult


def playtest(
    scene: AnyPath | None = None,
    *,
    model: AnyPath | None = None,
    out: AnyPath | None = None,
    baseline: AnyPath | None = None,
    accept: bool = False,
    listeners: Iterable[Listener] = (),
    plugins: Iterable[object] = (),
    **settings: Any,
) -> PlaytestResult:
    """Playtest a level, as `anna playtest` does. Further keywords are settings, named as for `--set`.

    A fault raises nothing: call `enforce` on the result for that.
    """
    request = request_for({"scene": scene, **settings}, plugins)
    from anna.plugins.godot.playtest.gate.batch import Batch
    from anna.plugins.godot.playtest.gate.verdict import Gate

    paths = {"model": model, "out": out, "baseline": baseline}
    batch = Batch(request, (), Gate(accept=accept), **{k: Path(v) for k, v in paths.items() if v})
    if batch.has_several:
        raise InputError(f"playtest() tests one level, not {len(batch.levels)}.", "Name one with `scene`.")
    verdict = batch.test(batch.levels[0], listeners)
    batch.accept()
    if not verdict.result:
        assert verdict.error
        raise verdict.error
    return verdict.result
