"""The interface of a scene: a batch of environment copies ("games") that takes and returns arrays."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from anna.core.job_cache import Keeper
from anna.core.step import PlayedRollout, Step, join_steps

if TYPE_CHECKING:
    from gymnasium import Space

    from anna.core.demonstrations import Demonstrations
    from anna.core.exports.feed_forward import FeedForward
    from anna.core.learner import Policy
    from anna.core.policies import PolicySpaces
    from anna.core.self_play import Selves
    from anna.core.settings import RunSettings
    from anna.core.specs import Finding


@dataclass(frozen=True)
class GivenModel:
    """What a scene is told about the model that is being evaluated, or that training starts from."""

    observation_space: Space
    foreign: bool  # the model was trained by another program
    about: Mapping[str, Any] = field(default_factory=dict)  # `Scene.about` of its training scene
    action_space: Space | None = None


@dataclass(frozen=True, kw_only=True)
class SceneContext:
    name: str
    run: RunSettings  # with `cpu_threads` filled in
    settings: Any = None  # an instance of the scene's own settings model
    purpose: Literal["train", "eval", "probe", "plan"] = "train"  # with "plan" the scene is never started
    seed: int = 0  # for random choices made once, not at each reset; differs by purpose
    episodes: int | None = None  # the episodes to evaluate or check, so the most games worth starting
    records: bool = False  # `record` may be called, for a scene that must know before it starts
    model: GivenModel | None = None
    log_dir: Path  # for the logs of child processes; whoever writes there creates it
    keeper: Keeper = field(default_factory=Keeper)  # a cache shared by all scenes that one command opens
    _registry: Any = None  # the job's plugins, for anna's own use

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without `keeper` and the plugin registry, since another process has its own."""
        return vars(self) | {"keeper": Keeper(), "_registry": None}


@dataclass(frozen=True)
class Episodes:
    """The results of finished episodes. Each array has one entry for each episode."""

    returns: np.ndarray  # the mean over the game's agents
    lengths: np.ndarray
    success: np.ndarray | None = None
    metrics: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class StandIn:
    """Marks a scene as a simulation of the real one, so that training ends with a check in the real one."""

    real: Mapping[str, Any] | None  # the settings that open the real scene; None if it is unavailable here
    mend: str = ""  # a hint on how to install the real scene


@dataclass(frozen=True)
class Symmetry:
    """A rotation or reflection that leaves a scene's rules unchanged. Both arrays are permutations."""

    observation: np.ndarray  # where each value of a flattened observation goes
    actions: np.ndarray  # what each action becomes


@dataclass(frozen=True)
class Spread:
    """Describes how to run a scene on a cluster: each node opens a part of the batch from copied files."""

    context: SceneContext  # anna gives each part its own seed and logs, one thread and some of the steps
    root: Path | None = None  # the folder to copy to each node, as its working folder there
    files: Sequence[Path] = ()  # the files to ship, if not all sources in `root`


@dataclass(frozen=True)
class Seat:
    """An agent's place in a match."""

    team: str
    policy: str = ""


@dataclass(frozen=True)
class Player:
    policy: Policy
    rows: np.ndarray  # true for the agents that it plays
    is_pressing: Callable[[], bool] = lambda: True  # whether a person pressed anything for the last action


class Recording(Protocol):
    def save(self, path: Path) -> None:
        """Stop recording, and write a still (`.png`) or a video (`.gif`, `.mp4`, `.webm`)."""


class RolloutPlayer(Protocol):
    def __call__(self, policy: FeedForward, steps: int, seed: int) -> PlayedRollout:
        """Play `steps` steps of the whole batch, with actions that `seed` samples from `policy`."""


class Scene(ABC):
    """A batch of games, each a copy of one environment with one or more agents.

    The constructor sets the spaces and starts nothing, so that an algorithm which does not fit is refused
    early. `start` does the slow work; the other attributes are read after it.
    """

    observation_space: Space  # of one agent
    action_space: Space
    state_space: Space | None = None  # of one game's global state
    action_embeddings: np.ndarray | None = None  # a point per discrete action; similar actions lie close

    symmetries: Sequence[Symmetry] = ()  # closed under composition, and including the identity
    games: int = 1
    teams: Sequence[int] = (0,)  # the team of each agent in a game
    policy_spaces: PolicySpaces | None = None  # of each of several policies; the spaces above join them
    match_seats: Sequence[Seat] = ()  # if consecutive games, each of one agent, form matches between teams
    group_count: int = 1  # the number of groups: equal, consecutive parts of the batch that step in parallel

    engine: str = "python"  # the name of the simulator
    tick_rate: float | None = None
    episode_limit: int | None = None  # the most steps that an episode lasts, if there is a limit
    success_name: str = "success_rate"  # or "win_rate"
    headline_metrics: Sequence[str] = ()  # metrics that `anna eval --json` repeats at its top level
    baseline_episodes: int | None = None  # the most episodes for a baseline, where random play is slow
    shows_window: bool = False
    always_drawn: bool = False  # `anna eval` saves a picture beside the model even without --picture
    repeatable: bool = True  # the same seed and actions give the same episodes
    stand_in: StandIn | None = None
    warm_up: Mapping[str, Any] = {}  # before `start`: the settings of a cheaper version to pretrain in
    max_restarts: int = 0  # after `SceneLostError`; anna sets it from the run's settings
    selves: Selves | None = None  # the self-play pool (live and past policies); set by anna before `start`
    pinned: Mapping[str, Any] = {}  # settings by dotted key that a model trained here is played with
    knobs: Mapping[str, int] = {}  # current values of the batch-size settings, for `anna probe --tune`
    declared_parts: Mapping[str, str] = {}  # each sense and action in words, by a name for messages
    about: Mapping[str, Any] = {}  # JSON that a model trained here carries, for exporters

    def discover(self) -> None:  # noqa: B027
        """Set the spaces, if they are known only once a game is running. A dry run does not call this."""

    def start(self) -> None:  # noqa: B027
        """Launch engines and load data. `close` is called even if this fails."""

    @abstractmethod
    def reset(self, seed: int) -> Step:
        """Start a new episode in every game (environment copy). Game i uses the seed `seed + i`."""

    @abstractmethod
    def send(self, actions: np.ndarray, group: int) -> None:
        """Send actions to one group (a part of the batch). If it runs in another process, do not wait."""

    @abstractmethod
    def receive(self, group: int) -> Step:
        """Wait for and return the result of the last `send` to `group`, a part of the batch."""

    def rollout_player(self, policy: FeedForward) -> RolloutPlayer | None:
        """If the scene can itself run discrete policies shaped like `policy`, return what does that."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release the scene's processes and other resources. It may be called more than once.

        After `SceneLostError`, anna calls `close` and then `start`, and the batch must keep its size.
        """

    def preimport(self) -> Sequence[Finding]:
        """Import and test-load the scene's assets, if any, and return the results. Call before `start`."""
        return ()

    def spread(self) -> Spread | str:
        """Return how to run on a cluster, or the reason why it cannot. `--ray` calls it before `start`."""
        return "only games that run in an engine play on other nodes"

    def retire(self, games: np.ndarray) -> None:  # noqa: B027
        """Allow the scene to skip the games in the mask `games`: their results are unused until a reset."""

    def record(self) -> Recording | None:
        """Start recording the first episode after each reset, if the scene can draw itself."""
        return None

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes | None:
        """Evaluate `policy` in the scene's own way, or return None to use anna's standard evaluation."""
        return None

    def baselines(self, episodes: int, seed: int, max_steps: int | None) -> Mapping[str, Policy | str] | None:
        """Return simple policies to compare the model with, by name. Each plays the model's episodes.

        A string in place of a policy says why it is left out. None asks for random and constant actions.
        """
        return None

    def obstacle_for(self, who: Literal["person", "script"]) -> str:
        """Why a person, or the game's own script, cannot play this scene, or "" if they can."""
        return "it is not a Godot scene with agents of its own"

    def player_for(self, who: Literal["person", "script"]) -> Player:
        """Return a policy that asks the started game what `who` would do."""
        raise NotImplementedError

    def read_demonstrations(self, path: Path) -> Demonstrations | None:
        """Read a recording that another program made of this scene. Return None if `path` is not one."""
        return None

    def coverage(self) -> Mapping[str, Any] | None:
        """Report how much of the scene the episodes have explored, as JSON with a `summary` sentence."""
        return None

    def adopts_exports(self) -> bool:
        """Whether an export describes this started scene, in place of the one that its model trained on."""
        return False

    def summarise(self, episodes: Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        """Compute the scene's own metrics for a whole evaluation. Include `score` to rank models by it.

        `common` holds the metrics that every scene has. Episode metrics named _* are only for this method.
        """
        return {}

    @property
    def unwrapped(self) -> Scene:
        """The scene without anna's wrappers, for an algorithm that needs the scene's own methods."""
        return self

    @property
    def has_opponent(self) -> bool:
        """Whether the scene accepts `--opponent`. Override it if the scene itself plays the other side."""
        return len(set(self.teams)) > 1 or bool(self.match_seats)

    @property
    def own_spaces(self) -> list[tuple[Space, Space]]:
        """The observation space and the action space of each policy."""
        several = self.policy_spaces
        return [*several.own.values()] if several else [(self.observation_space, self.action_space)]

    @property
    def rows(self) -> int:
        return self.games * len(self.teams)

    @property
    def groups(self) -> list[slice]:
        """The slice of the batch's agents in each group. Groups can be stepped independently."""
        size = self.rows // self.group_count
        return [slice(start, start + size) for start in range(0, self.rows, size)]

    def step(self, actions: np.ndarray) -> Step:
        """Step the whole batch with one action for each agent. Its groups run in parallel if they can."""
        for group, rows in enumerate(self.groups):
            self.send(actions[rows], group)
        return join_steps([self.receive(group) for group in range(self.group_count)])


class SimpleScene(Scene):
    """A base class for a scene that runs in the caller's thread. Implement only `reset` and `step`."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> Step: ...

    def send(self, actions: np.ndarray, group: int) -> None:
        self._sent = self.step(actions)

    def receive(self, group: int) -> Step:
        return self._sent


class SceneWrapper(Scene):
    """A base class for a scene that wraps another. It starts with a copy of that scene's attributes."""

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
    return {name: getattr(scene, name) for name in Scene.__annotations__}
