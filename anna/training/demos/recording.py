"""`anna record`: writing down how a person, the game's own script or a model plays a scene."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from anna.core.config import Config, Request
from anna.core.errors import InputError, InterruptError, RunError, WindowClosedError
from anna.core.scene import Player, Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.spaces import space_to_json
from anna.core.step import Step, map_arrays
from anna.core.system.locks import try_lock
from anna.core.system.notices import report_progress
from anna.training.demos.fitting import fitting_sittings
from anna.training.demos.recording_file import Ending, Header, PlayedBy, Writer, appending, is_recording
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.evaluation.evaluate import configure_for, playing
from anna.training.models.named import find_model
from anna.training.runs.tally import DEFAULT_MAX_STEPS
from anna.training.scenes.opening import configure_without_torch, one_job, open_scene

log = logging.getLogger(__name__)

USUAL_EPISODES = 10
_RANDOM_STEPS = 16


@dataclass(kw_only=True)
class RecordResult:
    out: Path
    scene: str
    played_by: PlayedBy
    episodes: int = 0  # whole ones, in this call
    succeeded: int | None = None  # None if no episode ended in success or failure
    steps: int = 0
    earlier_episodes: int = 0  # already in the file

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"out": str(self.out)}


def record(
    request: Request,
    out: Path,
    *,
    model: Path | None = None,
    scripted: bool = False,
    episodes: int | None = None,
    trust_model: bool = False,
) -> RecordResult:
    """Add episodes to the recording `out`. A person plays until they stop, unless `episodes` is given."""
    if model and scripted:
        raise InputError("--model and --scripted both name who plays.", "Use only one of the two flags.")
    who: PlayedBy = "model" if model else "script" if scripted else "person"
    wanted = episodes or (math.inf if who == "person" else USUAL_EPISODES)
    has_earlier = out.exists() and (out.is_dir() or out.stat().st_size > 0)
    if has_earlier and not is_recording(out):
        raise InputError(f"{out} is in the way, and is not a recording.", "Give --out another name.")
    with try_lock(f"recording {out.resolve()}") as is_free, one_job():
        if not is_free:
            raise InputError(f"Another anna is recording to {out}.", "Stop it, or choose another --out.")
        with _opened(request, who, model, int(min(wanted, 2**20)), trust_model) as (config, scene, player):
            earlier = fitting_sittings(out, config, scene) if has_earlier else []
            result = RecordResult(out=out.absolute(), scene=config.scene.name, played_by=who)
            result.earlier_episodes = sum(len(sitting.episodes) for sitting in earlier)
            # Training's seeds, so that no evaluation ever meets a recorded episode.
            seed = stream_seed(config.run.seed, Stream.TRAIN, part=result.earlier_episodes)
            with appending(out, _header(config, scene, who, model)) as writer:
                _Recorder(scene, player, writer, result, config.run.max_steps).record(wanted, seed)
    return result


def record_random_play(config: Config, scene: Scene, out: Path) -> None:
    """Record a few steps of a started scene, for checking an algorithm that needs a recording."""
    player = Player(RandomPolicy(scene.action_space, 0), np.ones(scene.rows, bool))
    result = RecordResult(out=out, scene=config.scene.name, played_by="script")
    with appending(out, _header(config, scene, "script", None)) as writer:
        _Recorder(scene, player, writer, result, _RANDOM_STEPS).record(scene.games, 0)


@contextmanager
def _opened(
    request: Request, who: PlayedBy, model: Path | None, episodes: int, trust_model: bool
) -> Iterator[tuple[Config, Scene, Player]]:
    if who == "model":
        assert model
        file = find_model(model, request.registry, trust=trust_model, request=request)
        config = configure_for(file, request)
        with playing(config, file, episodes) as (scene, policy):
            yield config, scene, Player(policy, np.ones(scene.rows, bool))
        return
    config = configure_without_torch(
        replace(request, forced={"render": True}) if who == "person" else request
    )
    with open_scene(config, "eval", config.run.seed, episodes=episodes) as scene:
        if obstacle := scene.obstacle_for(who):
            raise InputError(
                f"A {who} cannot play {config.scene.name}: {obstacle}.", "--model records a model."
            )
        scene.start()
        yield config, scene, scene.player_for(who)


def _header(config: Config, scene: Scene, who: PlayedBy, model: Path | None) -> Header:
    return Header(
        played_by=who,
        model=model and model.name,
        scene=Path(config.scene.name).name,
        action_repeat=config.run.action_repeat,
        observation_space=space_to_json(scene.observation_space),
        action_space=space_to_json(scene.action_space),
        declared=dict(scene.declared_parts),
    )


class _Recorder:
    def __init__(
        self, scene: Scene, player: Player, writer: Writer, result: RecordResult, max_steps: int | None
    ) -> None:
        self._scene, self._player, self._writer, self._result = scene, player, writer, result
        self._cap = max_steps or scene.episode_limit or DEFAULT_MAX_STEPS
        self._agents = len(scene.teams)
        self._is_person = result.played_by == "person"

    def record(self, episodes: float, seed: int) -> None:
        result, waves = self._result, 0
        if self._is_person:
            log.info("Play in the game's window. Close it, or press Ctrl-C here, when you are done.")
        try:
            while result.episodes < episodes and not self._writer.is_full:
                self._play_wave(episodes, seed + waves * self._scene.games, waves * self._scene.rows)
                waves += 1
        except KeyboardInterrupt as error:
            if not self._is_person:
                raise InterruptError(f"Interrupted. {result.out} has the play so far.") from error
        except WindowClosedError:
            pass
        except RunError as error:
            error.mend = f"{error.mend} {result.out} has the play so far.".strip()
            raise
        report_progress("record", result.episodes, result.episodes, "episodes")
        if self._writer.is_full:
            log.warning("%s has reached the size limit of a recording.", result.out)

    def _play_wave(self, episodes: float, seed: int, first_number: int) -> None:
        """Play one episode in each game that is still needed, as evaluation does."""
        scene, player, result = self._scene, self._player, self._result
        playing = player.rows.reshape(-1, self._agents).any(1)
        playing &= playing.cumsum() <= episodes - result.episodes
        others = RandomPolicy(scene.action_space, seed)
        step, starts, has_begun, idle = scene.reset(seed), np.ones(scene.rows, bool), False, None
        for length in range(1, self._cap + 1):
            seen, actions = step, player.policy.act(step.obs, starts)
            if not player.rows.all():
                actions[~player.rows] = others.act(step.obs, starts)[~player.rows]
            step = scene.step(actions)
            starts = step.ended.repeat(self._agents)
            # The wait for a person's first move is left out, or their clone would wait for ever.
            idle = actions[player.rows] if idle is None else idle
            has_begun = has_begun or player.is_pressing() or not np.array_equal(actions[player.rows], idle)
            recorded = playing.repeat(self._agents) & player.rows & seen.living & has_begun
            for row in np.flatnonzero(recorded).tolist():
                obs, ending = (
                    map_arrays(itemgetter(row), seen.obs),
                    self._ending(step, row, length == self._cap),
                )
                self._writer.add(first_number + row, obs, actions[row], float(step.reward[row]), ending)
                result.steps += 1
            if (done := playing & (step.ended | (length == self._cap))).any():
                self._count(step, done & has_begun, episodes)
                playing &= ~done
            if not playing.any() or self._writer.is_full:
                return

    def _ending(self, step: Step, row: int, is_last: bool) -> Ending | None:
        if not (step.terminated[row] or step.truncated[row] or is_last):
            return None
        last_obs = map_arrays(itemgetter(row), step.obs if step.final_obs is None else step.final_obs)
        if step.ended[game := row // self._agents] and step.success is not None and step.success[game]:
            return Ending("succeeded", last_obs)
        return Ending("terminated" if step.terminated[row] else "truncated", last_obs)

    def _count(self, step: Step, done: np.ndarray, wanted: float) -> None:
        result = self._result
        result.episodes += int(done.sum())
        if step.success is not None:
            result.succeeded = (result.succeeded or 0) + int((step.success & step.ended)[done].sum())
        figures = {} if result.succeeded is None else {"succeeded": result.succeeded}
        report_progress(
            "record", result.episodes, None if wanted == math.inf else wanted, "episodes", **figures
        )
