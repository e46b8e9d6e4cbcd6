"""Builds errors for a faulty agent script, naming the file, agent, method and expected value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from anna import FaultySceneError
from anna.godot.bridge.script_errors import ScriptError
from anna.godot.projects.addon_files import AGENT_SCRIPT
from anna.plugins.godot.agents.agent_spec import Agent, AgentSpec

_TRY_AGAIN = "Fix the script, and try it with `anna smoke`."


class _Fault(BaseModel):
    agent: Agent
    method: str
    complaint: str


def refusal(scene: str, reason: dict[str, Any], error: ScriptError | None) -> FaultySceneError:
    """Build the error for a failure that the game reported, citing any GDScript `error` as the cause."""
    if "failure" in reason:
        if error:
            return FaultySceneError(
                f"{scene} cannot play, since {error.place} failed: {error.message}", _TRY_AGAIN
            )
        hint = f'Name a scene that stays loaded, with a node whose script extends "{AGENT_SCRIPT}".'
        return FaultySceneError(f"{scene} {reason['failure']}.", hint)
    try:
        fault = _Fault.model_validate(reason["fault"])
    except ValidationError:
        return FaultySceneError(f"{scene} reports a fault without saying what it is.", _TRY_AGAIN)
    if error and error.file == fault.agent.script:
        return script_failure(error, [fault.agent])
    failure = _fault(fault.agent, fault.method, fault.complaint)
    failure.output = f"Before that, {error.place}: {error.message}" if error else ""
    return failure


def script_failure(error: ScriptError, agents: Sequence[Agent]) -> FaultySceneError:
    owner = next((f", agent '{agent.node}'" for agent in agents if agent.script == error.file), "")
    failed = f"{error.function}() failed" if error.function else "a script failed"
    hint = _TRY_AGAIN if owner else f"{_TRY_AGAIN} If it is harmless, set godot.allow_script_errors = true."
    return FaultySceneError(f"{error.place or 'In the game'}{owner}: {failed}: {error.message}", hint)


def check_finite(
    spec: AgentSpec, rows: Sequence[int] | np.ndarray, vectors: np.ndarray, rewards: np.ndarray
) -> None:
    if not np.isfinite(vectors).all():
        row, column = np.argwhere(~np.isfinite(vectors))[0]
        senses = (
            sense for sense in spec.interface_of(spec.agents[rows[row]]).senses if sense.kind != "image"
        )
        name, index = [(sense.name, index) for sense in senses for index in range(sense.shape[0])][column]
        complaint = f"returned {_named(vectors[row, column])} for '{name}'[{index}]"
        raise _fault(spec.agents[rows[row]], "observe", f"{complaint}, where a finite number is expected")
    if not np.isfinite(rewards).all():
        row = int(np.argmin(np.isfinite(rewards)))
        complaint = f"was given {_named(rewards[row])}, where a finite number is expected"
        raise _fault(spec.agents[rows[row]], "add_reward", complaint)


def _named(value: float) -> str:
    return "NaN" if np.isnan(value) else "infinity"


def _fault(agent: Agent, method: str, complaint: str) -> FaultySceneError:
    subject = f"{method}()" if method else "it"
    return FaultySceneError(f"{agent.script}, agent '{agent.node}': {subject} {complaint}.", _TRY_AGAIN)
