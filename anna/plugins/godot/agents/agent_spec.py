"""The agent spec: how a game describes its agents once a scene is loaded."""

import math
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from anna.godot.bridge.interface import Interface
from anna.godot.bridge.wire import ProtocolError


class Agent(BaseModel):
    node: str  # its path in the scene
    script: str


class AgentSpec(BaseModel):
    interface: Interface
    agents: list[Agent] = Field(min_length=1)  # in batch order
    episode_seconds: float = Field(ge=0, lt=2**63)  # 0: no limit
    tick_rate: int = Field(ge=1, lt=2**31)

    @classmethod
    def of(cls, facts: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(facts)
        except ValidationError as error:
            raise ProtocolError(f"its agents are ill described ({error.errors()[0]['msg']})") from error

    @property
    def has_cameras(self) -> bool:
        return any(sense.kind == "image" for sense in self.interface.senses)

    def episode_limit(self, repeat: int) -> int | None:
        """The episode limit in steps of `repeat` ticks, rounded up as in the addon. None if unlimited."""
        return math.ceil(self.episode_seconds * self.tick_rate / repeat - 0.001) or None
