"""Converts a Godot RL Agents game's JSON replies to arrays, and action arrays to JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna import FaultySceneError, Observation
from anna.godot.bridge.interface import Action, Interface, Sense
from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.godot_rl.agent_spec import AgentSpec

_DECIMALS = 6
_TRY_AGAIN = "Fix the controller's script, and try it with `anna smoke`."


@dataclass(slots=True)
class Outcome:
    obs: Observation
    reward: np.ndarray
    done: np.ndarray
    endings: dict[int, dict[str, Any]]  # the `info` of each agent that is done, by batch index


class Frames:
    """Converts messages. `as_reference` lays observations out as Godot RL Agents' own trainer does."""

    def __init__(self, spec: AgentSpec, seed: int, *, as_reference: bool = False) -> None:
        self._spec = spec
        self.roster = spec.roster()
        self._as_reference = as_reference
        self._others = sorted({*range(len(spec.interfaces))} - {*spec.learners})
        self._random = np.random.default_rng(seed)

    @property
    def observation_space(self) -> Space:
        if not self._as_reference:
            return self.roster.observation_space
        return spaces.Dict({sense.name: _reference_space(sense) for sense in self._spec.interface.senses})

    def decisions(self, actions: np.ndarray) -> list[dict[str, Any]]:
        """Build the action list for all of the game's agents. Agents that do not train act at random."""
        decisions: list[dict[str, Any]] = [{}] * len(actions)
        for rows, named in self.roster.named_actions(actions):
            columns = [
                (each.astype(float).round(_DECIMALS) if each.dtype.kind == "f" else each).tolist()
                for each in named.values()
            ]
            for row, *values in zip(rows.tolist(), *columns, strict=True):
                decisions[row] = dict(zip(named, values, strict=True))
        for agent in self._others:
            own = self._spec.interfaces[agent].actions
            decisions.insert(agent, {action.name: self._at_random(action) for action in own})
        return decisions

    def outcome(self, reply: Mapping[str, Any]) -> Outcome:
        agents = self._spec.learners
        obs = self.observation(self._of_learners(reply, "obs"))
        reward = _numbers(self._of_learners(reply, "reward"), 1, agents, "get_reward() returned {}")
        done = _numbers(self._of_learners(reply, "done"), 1, agents, "get_done() returned {}")[:, 0] != 0
        endings: dict[int, dict[str, Any]] = {}
        if done.any():
            infos = self._of_learners(reply, "info") if reply.get("info") else [{}] * len(agents)
            rows = np.flatnonzero(done).tolist()
            endings = {row: infos[row] if isinstance(infos[row], dict) else {} for row in rows}
        return Outcome(obs, reward[:, 0], done, endings)

    def observation(self, entries: Sequence[Any], rows: Sequence[int] | None = None) -> Observation:
        """Convert what the learners at `rows` of the batch observed, or what all did."""
        learners = self._spec.learners
        agents = learners if rows is None else [learners[row] for row in rows]

        def sense(interface: Interface, places: np.ndarray) -> Observation:
            own = [[each[place] for place in places.tolist()] for each in (entries, agents)]
            values = {sense.name: self._sensed(sense, *own) for sense in interface.senses}
            return values if self._as_reference else interface.observation(values)

        return self.roster.observation(sense, None if rows is None else np.array(rows))

    def _of_learners(self, reply: Mapping[str, Any], key: str) -> list[Any]:
        values, count = reply.get(key), len(self._spec.interfaces)
        if not isinstance(values, list) or len(values) != count:
            raise ProtocolError(f"'{key}' is not a list with an entry for each of its {count} agent(s)")
        return [values[agent] for agent in self._spec.learners] if self._others else values

    def _sensed(self, sense: Sense, entries: Sequence[Any], agents: Sequence[int]) -> np.ndarray:
        try:
            values = [entry[sense.name] for entry in entries]
        except (KeyError, TypeError):
            row = next(i for i, e in enumerate(entries) if not (isinstance(e, dict) and sense.name in e))
            raise _fault(agents[row], f"get_obs() returned no '{sense.name}'") from None
        if sense.kind == "image":
            return np.stack([self._image(sense, *each) for each in zip(values, agents, strict=True)])
        complaint = "get_obs() returned {} for " + f"'{sense.name}'"
        if sense.kind == "vector":
            return _numbers(values, sense.shape[0], agents, complaint)
        choices = _numbers(values, 1, agents, complaint)[:, 0]
        if (odd := (choices < 0) | (choices >= sense.shape[0]) | (choices % 1 != 0)).any():
            row = int(odd.argmax())
            said = complaint.replace("{}", f"{choices[row]:g}", 1)
            raise _fault(agents[row], f"{said}, where a whole number below {sense.shape[0]} is expected")
        return choices.astype(np.int64)

    def _image(self, sense: Sense, text: Any, agent: int) -> np.ndarray:
        """Decode a hex image. Its bytes are (height, width, channel), whatever order the game declares."""
        channels, height, width = sense.shape
        count = math.prod(sense.shape)
        try:
            pixels = np.frombuffer(bytes.fromhex(text), np.uint8)
        except (TypeError, ValueError):
            raise _fault(agent, f"get_obs() returned no hex string for the image '{sense.name}'") from None
        if len(pixels) == 2 * count:  # Godot 3's viewports hold half floats
            shares = np.nan_to_num(pixels.view("<f2").astype(np.float32)).clip(0, 1)
            pixels = (shares * 255).round().astype(np.uint8)
        elif channels == 3 and len(pixels) == 4 * height * width:  # the Compatibility renderer sends RGBA
            pixels = pixels.reshape(-1, 4)[:, :3].ravel()
        if len(pixels) != count:
            raise _fault(
                agent,
                f"get_obs() returned {len(pixels):,} bytes for '{sense.name}', "
                f"where {width}×{height} pixels of {channels} channel(s) take {count:,}",
            )
        if self._as_reference:
            return pixels.reshape(sense.shape)
        return pixels.reshape(height, width, channels).transpose(2, 0, 1)

    def _at_random(self, action: Action) -> Any:
        if action.kind == "discrete":
            return int(self._random.integers(action.size))
        return self._random.uniform(-1, 1, action.size).round(_DECIMALS).tolist()


def _reference_space(sense: Sense) -> Space:
    if sense.kind == "choice":
        return spaces.Discrete(sense.shape[0])
    if sense.kind == "image":
        return spaces.Box(0, 255, sense.shape, np.uint8)
    return spaces.Box(-np.inf, np.inf, sense.shape, np.float32)


def _numbers(values: Sequence[Any], width: int, agents: Sequence[int], complaint: str) -> np.ndarray:
    """Convert each value to `width` finite floats, or raise `complaint` with {} set to the bad value."""
    numbers = _as_floats(values)
    if numbers is not None and numbers.size == len(values) * width and np.isfinite(numbers).all():
        return numbers.reshape(len(values), width)
    rows = []
    for value, agent in zip(values, agents, strict=True):
        row = _as_floats(value)
        if row is None or value is None:
            came, expected = f"{value!r:.60}", "numbers are expected (a Vector2 travels as text)"
        elif row.size != width:
            came, expected = f"{row.size} number(s)", f"its space says {width}"
        elif not np.isfinite(row).all():
            index = int(np.isfinite(row).argmin())
            came = ("NaN" if np.isnan(row.flat[index]) else "infinity") + f" at [{index}]" * (width > 1)
            expected = "a finite number is expected"
        else:
            rows.append(row.ravel())
            continue
        raise _fault(agent, f"{complaint.replace('{}', came, 1)}, where {expected}")
    return np.stack(rows)


def _as_floats(values: Any) -> np.ndarray | None:
    try:
        with np.errstate(over="ignore"):
            return np.array(values, np.float32)
    except (TypeError, ValueError, OverflowError):
        return None


def _fault(agent: int, complaint: str) -> FaultySceneError:
    return FaultySceneError(f"Agent {agent}: {complaint}.", _TRY_AGAIN)
