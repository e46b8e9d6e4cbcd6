"""Runs an exported GDScript policy in a Godot process, so that Python can query it for actions."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gymnasium import Space, spaces

from anna import InputError, Observation, RunError
from anna.godot.bridge.game import Game, start_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.wire import Kind
from anna.godot.engines import Engine, NoEngineError, find_engine
from anna.godot.project import Project
from anna.plugins.godot.pilot.source import PROJECT_FILES
from anna.toolkit import ScratchFolder, passing_log_dir
from anna.toolkit.spaces import TRIAL_EPISODE, count_rows

_EMPTY_SCENE = '[gd_scene format=2]\n\n[node name="Empty" type="Node"]\n'
_PATIENCE = 300  # seconds, since a large network is slow in a script


@dataclass(frozen=True)
class Answers:
    actions: np.ndarray
    outputs: np.ndarray
    seconds: np.ndarray  # the time that each decision took


class EnginePolicy:
    def __init__(self, game: Game, actions: Space) -> None:
        self._game = game
        self._actions = actions

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return self._ask(obs, np.arange(len(starts)), starts).actions

    def ask(self, obs: Observation) -> Answers:
        """Answer the observations of an `ExportTrial`."""
        order = np.arange(count_rows(obs))
        return self._ask(obs, np.zeros(len(order)), order % TRIAL_EPISODE == 0)

    def _ask(self, obs: Observation, agents: np.ndarray, starts: np.ndarray) -> Answers:
        parts = [agents, starts, *([obs[key] for key in sorted(obs)] if isinstance(obs, Mapping) else [obs])]
        rows = np.hstack([np.reshape(part, (len(part), -1)) for part in parts], dtype=np.float32)
        self._game.send_numbers(Kind.NUMBERS, rows)
        count = self._game.receive_message()["count"]
        answers = self._game.receive_numbers(count).reshape(len(rows), -1)
        shape = self._actions.shape or ()
        seconds, actions, outputs = np.split(answers, [1, 1 + int(np.prod(shape))], axis=1)
        return Answers(actions.reshape(len(rows), *shape).astype(self._actions.dtype), outputs, seconds[:, 0])


def engine_of(major: int, godot_bin: str | None, *, window: bool = False) -> Engine:
    """Find a Godot of version `major` (3 or 4): `godot_bin` if it matches, else the best installed."""
    if godot_bin and (named := find_engine(None, godot_bin)).major == major:
        return named
    try:
        with ScratchFolder("project") as empty:
            return find_engine(Project(empty, major), None, window=window)
    except NoEngineError as error:
        raise NoEngineError(error.cause, error.mend) from None  # hide the temporary folder's details


@contextmanager
def engine_policy(
    engine: Engine,
    entry: Path,
    observations: Space,
    actions: Space,
    *,
    sample: bool = False,
    seed: int = 0,
    outputs: bool = False,
) -> Iterator[EnginePolicy]:
    """Run the policy.gd in `entry`'s folder in an empty Godot project, and check that `entry` compiles."""
    keyed = isinstance(observations, spaces.Dict)
    parts = sorted(observations.items()) if isinstance(observations, spaces.Dict) else [("", observations)]
    mode = {
        "mode": "policy",
        "entry": entry.absolute().as_posix(),
        "parts": [[key, int(np.prod(space.shape or ()))] for key, space in parts],
        "keyed": keyed,
        "sample": sample,
        "policy_seed": seed,
        "outputs": outputs,
    }
    with ScratchFolder("policy") as scratch, passing_log_dir() as log_dir:
        (scratch / "project.godot").write_text(PROJECT_FILES[engine.major])
        (scratch / "empty.tscn").write_text(_EMPTY_SCENE)
        launch = Launch(
            engine=engine,
            project=Project(scratch, engine.major),
            scene="res://empty.tscn",
            log_dir=log_dir,
            connect_timeout=_PATIENCE,
            step_timeout=_PATIENCE,
        )
        try:
            (game,) = start_games([launch], mode)
        except InputError as error:  # its message would blame the empty scene
            cause = f"Godot {engine.version} cannot load the exported {entry.name}."
            raise RunError(cause, output=error.output) from error
        with closing(game):
            yield EnginePolicy(game, actions)
