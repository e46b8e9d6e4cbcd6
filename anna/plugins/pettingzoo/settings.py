"""The `[pettingzoo]` table."""

from typing import Any

from pydantic import Field

import anna


class PettingZooSettings(anna.Settings):
    kwargs: dict[str, Any] = Field({}, description="Keyword arguments for the module's parallel_env.")
    one_team: bool = Field(False, description="All agents play together. Otherwise TEAM_0 names the team.")
