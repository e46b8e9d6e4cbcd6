"""The `[pettingzoo]` table of settings."""

from typing import Any

from pydantic import Field

import anna


class PettingZooSettings(anna.Settings):
    kwargs: dict[str, Any] = Field({}, description="These keyword arguments are passed to `parallel_env`.")
    one_team: bool = Field(False, description="All agents form one team. Otherwise `red_0` is in team `red`.")
