"""The `[gym]` table of settings."""

from typing import Any

from pydantic import Field

import anna


class GymSettings(anna.Settings):
    kwargs: dict[str, Any] = Field({}, description="These keyword arguments are passed to `gymnasium.make`.")
