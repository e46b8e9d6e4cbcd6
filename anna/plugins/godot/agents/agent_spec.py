"""The agent spec: how a game describes its agents once a scene is loaded."""

import math
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from anna.godot.bridge.interface import Interface
from anna.godot.bridge.roster import Roster
from anna.godot.bridge.wire import ProtocolError

USUAL_POLICY = "default"  # of the agents that name none


class Agent(BaseModel):
    node: str  # its path in the scene
    script: str
    policy: str = ""
    team: str = ""
    has_human_action: bool = False
    has_scripted_action: bool = False


class AgentSpec(BaseModel):
    interface: Interface  # of the first agent
    interfaces: dict[str, Interface] = {}  # by policy; an addon that knows only one leaves it out
    agents: list[Agent] = Field(min_length=1)  # in batch order
    episode_seconds: float = Field(ge=0, lt=2**63)  # 0: no limit
    tick_rate: int = Field(ge=1, lt=2**31)

    @model_validator(mode="after")
    def _describes_each_policy(self) -> Self:
        if {agent.policy for agent in self.agents} != (self.interfaces.keys() or {""}):
            raise ValueError("the policies are not those of the agents")
        return self

    @classmethod
    def of(cls, facts: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(facts)
        except ValidationError as error:
            raise ProtocolError(f"its agents are ill described ({error.errors()[0]['msg']})") from error

    @property
    def has_cameras(self) -> bool:
        return any(
            sense.kind == "image" for agent in self.agents for sense in self.interface_of(agent).senses
        )

    def interface_of(self, agent: Agent) -> Interface:
        return self.interfaces.get(agent.policy, self.interface)

    def repeats(self, copy: Self) -> bool:
        """Whether these agents are of the same kinds as in one `copy` of the scene."""

        def kinds(spec: Self) -> list[Any]:
            return [(agent.policy, agent.team, spec.interface_of(agent)) for agent in spec.agents]

        own, pattern = kinds(self), kinds(copy)
        if not any(team for _, team, _ in pattern):
            return {*own} == {*pattern}
        return own == pattern * (len(own) // len(pattern))

    def roster(self) -> Roster:
        names = [agent.policy or USUAL_POLICY for agent in self.agents]
        return Roster(dict(zip(names, map(self.interface_of, self.agents), strict=True)), names)

    def episode_limit(self, repeat: int) -> int | None:
        """The episode limit in steps of `repeat` ticks, rounded up as in the addon. None if unlimited."""
        return math.ceil(self.episode_seconds * self.tick_rate / repeat - 0.001) or None
