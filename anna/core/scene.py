"""The scene protocol: a batch of games, arrays in and arrays out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

import numpy as np

from anna.core.job_cache import Keeper

if TYPE_CHECKING:
    from gymnasium import Space

    from anna.core.learner import Policy
    from anna.core.self_play import Selves
    from anna.core.settings import RunSettings
    from anna.core.specs import Finding

Observation = Any
"""An array with one row per agent, or a dict of such arrays."""


def map_arrays(function: Callable[..., Any], *observations: Observation) -> Observation:
    """Apply `function` to arrays, or key by key to dicts of arrays."""
    if isinstance(observations[0], Mapping):
        return {key: function(*(each[key] for each in observations)) for key in observations[0]}
    return function(*observations)


@dataclass(slots=True)
class Step:
    """What a scene returns. The receiver may keep the arrays: the scene never writes to them again.

    A *row* is one agent, and the rows of a game are adjacent. A game that ends starts again in the same
    step, so `obs` then belongs to the new episode and `final_obs` to the old one.
    """

    obs: Observation
    reward: np.ndarray  # float32, by row
    terminated: np.ndarray  # by row: the agent's episode is over, and nothing follows
    truncated: np.ndarray  # by row: a limit cut the episode short, so values still bootstrap
    final_obs: Observation | None = None  # `obs` before any restart; None when no row ended
    success: np.ndarray | None = None  # by game, read where it ended
    metrics: Mapping[str, np.ndarray] = field(default_factory=dict)  # by game, read where it ended

    # Only for games with several agents.
    game_over: np.ndarray | None = None  # by game
    alive: np.ndarray | None = None  # by row: `obs` is a living agent's, and its next action counts
    state: np.ndarray | None = None  # by game: the global state that goes with `obs`
    final_state: np.ndarray | None = None  # by game: the global state that goes with `final_obs`

    @classmethod
    def first(cls, obs: Observation, rows: int, **extra: Any) -> Self:
        """The first step of an episode, which has no reward and ends nothing."""
        return cls(obs, np.zeros(rows, np.float32), np.zeros(rows, bool), np.zeros(rows, bool), **extra)

    @property
    def living(self) -> np.ndarray:
        """By row: `alive`, or all true if the scene does not set `alive`."""
        return np.ones(len(self.reward), bool) if self.alive is None else self.alive

    @property
    def ended(self) -> np.ndarray:
        """By game: whether its episode ended in this step."""
        return self.terminated | self.truncated if self.game_over is None else self.game_over


def opening_of(first: Step, rows: slice) -> Step:
    """One group's part of the step that a reset gave."""
    alive = None if first.alive is None else first.alive[rows]
    return Step.first(map_arrays(lambda array: array[rows], first.obs), rows.stop - rows.start, alive=alive)


def join_steps(steps: Sequence[Step]) -> Step:
    """Join the steps of consecutive groups into one step."""
    if len(steps) == 1:
        return steps[0]

    def joined(name: str, otherwise: Callable[[Step], Any]) -> Any:
        if all(getattr(step, name) is None for step in steps):
            return None
        parts = [otherwise(step) if getattr(step, name) is None else getattr(step, name) for step in steps]
        return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)

    def metric(step: Step, name: str) -> np.ndarray:
        return step.metrics[name] if name in step.metrics else np.full(len(step.ended), np.nan)

    names = dict.fromkeys(name for step in steps for name in step.metrics)
    return Step(
        obs=map_arrays(lambda *arrays: np.concatenate(arrays), *(step.obs for step in steps)),
        reward=np.concatenate([step.reward for step in steps]),
        terminated=np.concatenate([step.terminated for step in steps]),
        truncated=np.concatenate([step.truncated for step in steps]),
        final_obs=joined("final_obs", lambda step: step.obs),
        success=joined("success", lambda step: np.zeros(len(step.ended), bool)),
        metrics={name: np.concatenate([metric(step, name) for step in steps]) for name in names},
        game_over=joined("game_over", lambda step: step.ended),
        alive=joined("alive", lambda step: step.living),
        state=joined("state", lambda step: step.state),
        final_state=joined("final_state", lambda step: step.state),
    )


@dataclass(frozen=True)
class GivenModel:
    """The model that a job evaluates, or starts from."""

    observation_space: Space
    foreign: bool  # the model was trained by another program
    about: Mapping[str, Any] = field(default_factory=dict)  # `Scene.about`, of the scene that it trained on


@dataclass(frozen=True, kw_only=True)
class SceneContext:
    """The settings and the purpose with which a scene is opened."""

    name: str
    run: RunSettings  # with `cpu_threads` filled in
    settings: Any = None  # an instance of the scene's own settings model
    purpose: Literal["train", "eval", "probe", "plan"] = "train"  # for a plan it is never started
    seed: int = 0  # for whatever is drawn once rather than at each reset; differs by purpose
    episodes: int | None = None  # when evaluating or checking: more games than this would stand idle
    records: bool = False  # `record` may be called, for a scene that must know before it starts
    model: GivenModel | None = None
    log_dir: Path  # for the logs of child processes; whoever writes there creates it
    keeper: Keeper = field(default_factory=Keeper)  # shared by all the scenes that one job opens
    _registry: Any = None  # the job's plugins, for anna's own use

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the job cache and the registry, since another process has its own."""
        return vars(self) | {"keeper": Keeper(), "_registry": None}


@dataclass(frozen=True)
class Episodes:
    """Finished episodes, one entry each."""

    returns: np.ndarray  # the mean over the game's agents
    lengths: np.ndarray
    success: np.ndarray | None = None
    metrics: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class StandIn:
    """Says that a scene only imitates the real one, so that training ends with a check in the real one."""

    real: Mapping[str, Any] | None  # the settings that open the real scene; None if it cannot be had here
    mend: str = ""  # a hint on how to install the real scene


@dataclass(frozen=True)
class Symmetry:
    """A turn or a reflection that leaves a scene's rules as they are. Both arrays are permutations."""

    observation: np.ndarray  # where each value of a flattened observation goes
    actions: np.ndarray  # what each action becomes


@dataclass(frozen=True)
class Spread:
    """Says that other machines can play a scene, each opening a share of it with a copy of its files."""

    context: SceneContext  # anna gives each share its own seed and logs, one thread and part of the budget
    root: Path | None = None  # the folder to ship, whose copy is the share's working folder
    files: Sequence[Path] = ()  # the files to ship, if not all sources in `root`


class Recording(Protocol):
    def save(self, path: Path) -> None:
        """Stop recording, and write a still (`.png`) or a video (`.gif`, `.mp4`, `.webm`)."""


class Scene(ABC):
    """A batch of games.

    The constructor sets the spaces and starts nothing, so that an algorithm which does not fit is refused
    early. `start` does the slow work; the other attributes are read after it.
    """

    observation_space: Space  # of one agent
    action_space: Space
    state_space: Space | None = None  # of one game's global state
    action_embeddings: np.ndarray | None = None  # a point per discrete action; similar actions lie close

    symmetries: Sequence[Symmetry] = ()  # a whole group, including the identity
    games: int = 1
    teams: Sequence[int] = (0,)  # the team of each agent in a game
    group_count: int = 1  # equal, consecutive parts of the batch that can play at the same time

    engine: str = "python"  # the name of the simulator
    tick_rate: float | None = None
    episode_limit: int | None = None  # the most steps that an episode lasts, if there is a limit
    success_name: str = "success_rate"  # or "win_rate"
    headline_metrics: Sequence[str] = ()  # metrics that `anna eval --json` repeats at its top level
    baseline_episodes: int | None = None  # a cap, for a scene in which random play takes long
    shows_window: bool = False
    always_drawn: bool = False  # `anna eval` saves what `record` draws beside the model, unasked
    repeatable: bool = True  # the same seed and actions give the same episodes
    stand_in: StandIn | None = None
    warm_up: Mapping[str, Any] = {}  # before `start`: settings for a cheaper version to practise in
    max_restarts: int = 0  # after `SceneLostError`; anna sets it from the run's settings
    selves: Selves | None = None  # the self-play pool, if a model plays; anna sets it before `start`
    pinned: Mapping[str, Any] = {}  # settings by dotted key that a model trained here is played with
    knobs: Mapping[str, int] = {}  # the settings that size the batch, as in use, for `anna probe --tune`
    about: Mapping[str, Any] = {}  # JSON that a model trained here carries, for exporters

    def discover(self) -> None:  # noqa: B027
        """Set the spaces here if only a running game can tell them. A dry run does without them."""

    def start(self) -> None:  # noqa: B027
        """Launch engines and load data. `close` is called even if this fails."""

    @abstractmethod
    def reset(self, seed: int) -> Step:
        """Start every game afresh. Game i takes `seed + i`."""

    @abstractmethod
    def send(self, actions: np.ndarray, group: int) -> None:
        """Give the rows of one group their actions. A scene that plays elsewhere returns at once."""

    @abstractmethod
    def receive(self, group: int) -> Step:
        """Wait for the step that the group's last `send` began."""

    def close(self) -> None:  # noqa: B027
        """Release everything. It may be called more than once.

        A scene that raises `SceneLostError` is closed and started again, and must come back the same size.
        """

    def preimport(self) -> Sequence[Finding]:
        """Before `start`: import the resources that the scene is built from, if any, and try each."""
        return ()

    def spread(self) -> Spread | str:
        """Before `start`, under `--ray`: how to play on a cluster, or else why it stays on this machine."""
        return "only games that run in an engine play on other nodes"

    def retire(self, games: np.ndarray) -> None:  # noqa: B027
        """A hint: the results of the games marked in `games` do not matter until the next reset."""

    def record(self) -> Recording | None:
        """Start recording the first episode after each reset, if the scene can draw itself."""
        return None

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes | None:
        """Play the scene's own evaluation. Return None to use the standard evaluation."""
        return None

    def baselines(self, episodes: int, seed: int, max_steps: int | None) -> Mapping[str, Policy | str] | None:
        """Baseline policies by name. Each plays the same episodes as the model did.

        A sentence in place of a policy says why it is left out. None asks for random and constant actions.
        """
        return None

    def coverage(self) -> Mapping[str, Any] | None:
        """How much of the scene the episodes so far have covered, as JSON with a sentence under `summary`."""
        return None

    def summarise(self, episodes: Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        """The scene's own metrics over a whole evaluation. Include `score` to rank models your own way.

        `common` holds the metrics that every scene has. Metrics named _* are only for this method.
        """
        return {}

    @property
    def unwrapped(self) -> Scene:
        """The scene itself, for a learner that needs more of it than this protocol."""
        return self

    @property
    def has_opponent(self) -> bool:
        """Whether `--opponent` means anything. Override it where the scene itself plays the other side."""
        return len(set(self.teams)) > 1

    @property
    def rows(self) -> int:
        return self.games * len(self.teams)

    @property
    def groups(self) -> list[slice]:
        """The rows of each group."""
        size = self.rows // self.group_count
        return [slice(start, start + size) for start in range(0, self.rows, size)]

    def step(self, actions: np.ndarray) -> Step:
        """Step every group, all at the same time where they can."""
        for group, rows in enumerate(self.groups):
            self.send(actions[rows], group)
        return join_steps([self.receive(group) for group in range(self.group_count)])


class SimpleScene(Scene):
    """A scene that plays in the caller's thread, as one group: write `reset` and `step`."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> Step: ...

    def send(self, actions: np.ndarray, group: int) -> None:
        self._sent = self.step(actions)

    def receive(self, group: int) -> Step:
        return self._sent


class SceneWrapper(Scene):
    """The base of a scene that plays through another scene. It begins with that scene's attributes."""

    def __init__(self, scene: Scene) -> None:
        vars(self).update(attributes_of(scene))
        self._scene = scene

    def start(self) -> None:
        self._scene.start()

    def close(self) -> None:
        self._scene.close()

    def record(self) -> Recording | None:
        return self._scene.record()


def attributes_of(scene: Scene) -> dict[str, Any]:
    """The values of the attributes that `Scene` declares."""
    return {name: getattr(scene, name) for name in Scene.__annotations__}
