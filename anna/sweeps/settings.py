"""The `[sweep]` table of anna.toml, and the flags that overrule it."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from anna.core.configuration.layers import Layer, Merged
from anna.core.errors import InputError, unknown_name
from anna.core.sections import Section
from anna.core.settings import Settings


class SweepSettings(Settings):
    trials: int = Field(20, ge=2, description="Search with this many trials. The first uses the defaults.")
    seeds: int | None = Field(None, ge=2, description="Repeat the run on this many seeds, with no search.")
    confirm_seeds: int = Field(5, ge=0, description="Retrain the winner and the defaults on this many seeds.")
    metric: str = Field("score", description="Rank the trials by this metric of the harness.")
    direction: Literal["max", "min"] = Field("max", description="Maximise or minimise the metric.")
    prune: bool = Field(True, description="End a trial that falls behind the median.")
    parallel: int | None = Field(
        None, ge=1, description="Run this many trials at once. If unset, run one per core with 1 GB free."
    )


def sweep_settings(layers: Sequence[tuple[str, dict[str, Any]]]) -> SweepSettings:
    """Merge (source, table) pairs into the sweep's settings. Later tables win, and `space` is ignored."""
    known = SweepSettings.model_fields
    for source, table in layers:
        for key in sorted(table.keys() - {*known, "space"}):
            raise InputError(
                f"[sweep] has no '{key}' (from {source}).",
                f"{unknown_name('key', key, [*known, 'space']).mend} "
                "A setting to vary goes in [sweep.space], and a fixed setting above the first [table].",
            )
    section = Section("sweep", SweepSettings)
    own = [
        Layer(source, {"sweep": {k: v for k, v in table.items() if k in known}}) for source, table in layers
    ]
    return Merged(own, [section], idle=()).build(section)
