"""Who plays a game's own agents beside the model: other teams, a person, or the agents' own scripts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np

from anna import FaultySceneError, Observation, Seat
from anna.godot.bridge.interface import Interface
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.plugins.godot.agents.link import Link

Who = Literal["person", "script"]
Keys = Mapping[str, Sequence[str]]


def match_of(copy: AgentSpec, title: str) -> tuple[Seat, ...]:
    """The seats in one copy of the scene, or none if it has fewer than two teams."""
    teams = {agent.team for agent in copy.agents}
    if len(teams) > 1 and "" in teams:
        loner = next(agent.node for agent in copy.agents if not agent.team)
        raise FaultySceneError(
            f"The agent '{loner}' of {title} is on no team, and others are.", "Call declare_team() in each."
        )
    return tuple(Seat(agent.team, agent.policy) for agent in copy.agents) if len(teams) > 1 else ()


def obstacle_for(who: Who, spec: AgentSpec, keys: Keys) -> str:
    if not spec.interfaces:
        return "its addon is too old for that; run `anna init` in its project"
    if who == "script":
        lacking = [agent.node for agent in spec.agents if not agent.has_scripted_action]
        # An opponent may have to play any team.
        is_enough = len(lacking) < len(spec.agents) and not (lacking and match_of(spec, ""))
        return "" if is_enough else f"the agent '{lacking[0]}' has no scripted_action()"
    if played_rows(who, spec, keys).any():
        return ""
    return (
        _misfit(keys, spec.interface)
        if keys
        else "no agent has a human_action(), and [godot.key_map] is empty"
    )


def played_rows(who: Who, spec: AgentSpec, keys: Keys) -> np.ndarray:
    """A script plays every agent that has one. A person plays the first agent that they can."""
    if who == "script":
        return np.array([agent.has_scripted_action for agent in spec.agents])
    able = np.array(
        [
            not _misfit(keys, spec.interface_of(agent)) if keys else agent.has_human_action
            for agent in spec.agents
        ]
    )
    return able & (able.cumsum() == 1)


class Suggested:
    """A policy that asks each game process. A restart replaces the links, so `links` gives them anew."""

    def __init__(self, links: Callable[[], Sequence[Link]], who: Who, rows: np.ndarray) -> None:
        self._links, self._who, self._rows = links, who, rows

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return np.concatenate([link.suggestions(self._who, self._rows) for link in self._links()])


def _misfit(keys: Keys, interface: Interface) -> str:
    if unknown := keys.keys() - {action.name for action in interface.actions}:
        return f"[godot.key_map] has '{min(unknown)}', which is not one of its actions"
    for action in interface.actions:
        given, name = keys.get(action.name, ()), f"godot.key_map.{action.name}"
        if action.kind == "continuous" and len(given) != 2 * action.size:
            return f"{name} needs {2 * action.size} inputs: for each number, the one for -1 and the one for 1"
        if action.kind == "discrete" and (len(given) != action.size or "" not in given):
            return f'{name} needs {action.size} inputs, one for each option, with "" for when none is pressed'
    return ""
