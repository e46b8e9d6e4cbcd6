"""The agent spec: how a game describes its agents in `env_info`, and which of them train."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, ValidationError

from anna import FaultySceneError, InputError
from anna.godot.bridge.interface import Action, Interface, Sense
from anna.godot.bridge.roster import Roster
from anna.godot.bridge.wire import MAX_FRAME_BYTES
from anna.toolkit import unknown_name

EVERY_POLICY = "*"
_USUAL_POLICY = "shared_policy"
_CHANNEL_COUNTS = (1, 3, 4)
_MOST_AGENTS = 2**16
_HINT = "Fix get_obs_space() and get_action_space() in the game's controllers."

_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Observed(BaseModel):
    space: Literal["box", "discrete"]
    size: Annotated[list[PositiveInt], _Listed, Field(min_length=1)]


class _Acted(BaseModel):
    action_type: Literal["continuous", "discrete"]
    size: int = Field(ge=1, le=2**20)


class _EnvInfo(BaseModel):
    n_agents: int = Field(ge=1, le=_MOST_AGENTS)
    observation_space: Annotated[list[Annotated[dict[str, _Observed], Field(min_length=1)]], _Listed]
    action_space: Annotated[list[Annotated[dict[str, _Acted], Field(min_length=1)]], _Listed]
    agent_policy_names: list[str] = []


@dataclass(frozen=True)
class AgentSpec:
    interfaces: tuple[Interface, ...]  # of each of the game's agents
    policies: tuple[str, ...]
    learners: tuple[int, ...]  # indices of the agents that train
    shares: bool = False  # one policy plays them all, whatever their policy names

    @classmethod
    def of(cls, message: dict[str, Any], policy: str | None, title: str) -> Self:
        if message.get("n_agents") == 0:
            raise FaultySceneError(f"{title} has no agents.", "Add a controller, in the group AGENT.")
        try:
            info = _EnvInfo.model_validate(message)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise FaultySceneError(f"{title} describes {place} badly: {first['msg']}.", _HINT) from error

        def by_agent(values: list[Any]) -> list[Any]:
            if len(values) not in (1, info.n_agents):
                raise FaultySceneError(f"{title} has {info.n_agents} agents, and describes {len(values)}.")
            return values * (info.n_agents // len(values))

        try:
            interfaces = tuple(map(_interface, by_agent(info.observation_space), by_agent(info.action_space)))
        except ValidationError as error:
            raise FaultySceneError(
                f"{title} describes too much: {error.errors()[0]['msg']}.", _HINT
            ) from error
        if (values := sum(each.observed_values for each in interfaces)) > MAX_FRAME_BYTES:
            raise FaultySceneError(
                f"The agents of {title} observe {values:,} values, which no frame holds.", _HINT
            )
        policies = tuple(by_agent(info.agent_policy_names or [_USUAL_POLICY]))
        spec = cls(interfaces, policies, _learners(policies, policy), shares=policy == EVERY_POLICY)
        spec._check_alike(title)
        return spec

    @property
    def interface(self) -> Interface:
        return self.interfaces[self.learners[0]]

    @property
    def has_cameras(self) -> bool:
        return any(sense.kind == "image" for each in self.interfaces for sense in each.senses)

    @property
    def trained_policies(self) -> list[str]:
        """The policy that plays each learner."""
        return [_USUAL_POLICY if self.shares else self.policies[agent] for agent in self.learners]

    def roster(self) -> Roster:
        return Roster(
            {name: self.interfaces[agent] for name, agent in self._firsts.items()}, self.trained_policies
        )

    @property
    def _firsts(self) -> dict[str, int]:
        return dict(reversed([*zip(self.trained_policies, self.learners, strict=True)]))

    def _check_alike(self, title: str) -> None:
        firsts = self._firsts
        for name, agent in zip(self.trained_policies, self.learners, strict=True):
            if odd := _declared(self.interfaces[firsts[name]]) ^ _declared(self.interfaces[agent]):
                names = ", ".join(sorted({f"'{each.name}'" for each in odd}))
                raise InputError(
                    f"Agents {firsts[name]} and {agent} of {title} differ in {names}, "
                    "so they cannot share a policy.",
                    "Give each kind a policy_name of its own, and leave godot.godot_rl.policy unset.",
                )


def _declared(interface: Interface) -> set[Sense | Action]:
    return {*interface.senses, *interface.actions}


def _learners(policies: tuple[str, ...], policy: str | None) -> tuple[int, ...]:
    names = list(dict.fromkeys(policies))
    if policy not in (None, EVERY_POLICY, *names):
        raise unknown_name("policy", str(policy), names)
    return tuple(agent for agent, name in enumerate(policies) if policy in (None, EVERY_POLICY, name))


def _interface(observed: dict[str, _Observed], acted: dict[str, _Acted]) -> Interface:
    return Interface(
        senses=tuple(_sense(name, each) for name, each in observed.items()),
        actions=tuple(
            Action(name=name, kind=each.action_type, size=each.size) for name, each in acted.items()
        ),
    )


def _sense(name: str, observed: _Observed) -> Sense:
    size = observed.size
    if math.prod(size) > MAX_FRAME_BYTES:
        raise FaultySceneError(f"The observation '{name}' has the size {size}, which no frame holds.", _HINT)
    if observed.space == "discrete":
        return Sense(name=name, kind="choice", shape=(size[0],))
    if "2d" not in name or len(size) != 3:
        return Sense(name=name, kind="vector", shape=(math.prod(size),))
    is_of_godot_3 = size[0] not in _CHANNEL_COUNTS  # Godot 3 declares (width, height, channels)
    return Sense(name=name, kind="image", shape=tuple(size[::-1] if is_of_godot_3 else size))
