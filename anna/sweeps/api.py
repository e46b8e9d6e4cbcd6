"""`anna.sweep`: the Python API of the `anna sweep` command."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.core.registry import Registry
from anna.sweeps.settings import SweepSettings
from anna.training.api import AnyPath, make_request

if TYPE_CHECKING:
    from anna.sweeps.sweep import SweepResult


def sweep(
    scene: AnyPath | None = None,
    *,
    space: Mapping[str, Any] | None = None,
    curriculum: bool = False,
    sweep_dir: AnyPath | None = None,
    resume: bool = False,
    trust_model: bool = False,
    plugins: Iterable[AnyPath] = (),
    **settings: Any,
) -> SweepResult:
    """Search settings or repeat seeds, as `anna sweep` does. Further keywords are settings, [sweep]'s too.

    anna.sweep("maze", trials=20, timesteps="1M", space={"learning_rate": "1e-3..2e-2"})
    """
    own = {key: settings.pop(key, None) for key in SweepSettings.model_fields}
    request = make_request(Registry(plugins), {"scene": scene, **settings})
    from anna.sweeps.plan import SweepOptions, plan_sweep
    from anna.sweeps.sweep import sweep

    options = SweepOptions(
        settings=own,
        space=space or {},
        curriculum=curriculum,
        sweep_dir=Path(sweep_dir) if sweep_dir else None,
        resume=resume,
        trust_model=trust_model,
    )
    return sweep(plan_sweep(request, options))
