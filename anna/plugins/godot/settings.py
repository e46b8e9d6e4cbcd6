"""The `[godot]` table."""

from pydantic import Field

from anna.core.settings import Settings
from anna.nav.settings import PilotSettings, TaskSettings


class GodotSettings(Settings):
    agents_per_game: int = Field(64, ge=1, le=4096, description="Pilots in each Godot process.")
    twin_agents: int = Field(1024, ge=1, le=2**20, description="Pilots in the twin.")
    connect_timeout: float = Field(60.0, gt=0, description="Seconds for a game to load and connect.")
    step_timeout: float = Field(30.0, gt=0, description="Seconds of silence after which a game has stalled.")
    pilot: PilotSettings = PilotSettings()
    task: TaskSettings = TaskSettings()
