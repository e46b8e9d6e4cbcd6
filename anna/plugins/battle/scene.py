"""The `battle` scene. Each environment copy is one army. Red's observations are mirrored to match blue's."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from anna import Episodes, InputError, Policy, Recording, SceneContext, SimpleScene, Step
from anna.plugins.battle.actions import SYMMETRIES, VIEW
from anna.plugins.battle.commanders import Commander, PolicyCommander, give_orders
from anna.plugins.battle.field import Army, Battlefield
from anna.plugins.battle.journal import Journal
from anna.plugins.battle.opponents import Opponent
from anna.plugins.battle.picture import Camera
from anna.plugins.battle.settings import BattleSettings, Rewards
from anna.plugins.battle.shaping import Shaping
from anna.toolkit.playing import join_episodes, note_episodes

log = logging.getLogger(__name__)

_USUAL_ROWS = 480
_MOST_BATTLES = 16
_STEPS_FOR_EACH_ROW = 500  # fewest steps for each agent, so that a short run still finishes battles


class BattleScene(SimpleScene):
    engine = "magent2"
    symmetries = SYMMETRIES
    success_name = "win_rate"
    baseline_episodes = 6
    headline_metrics = ("draw_rate", "kills", "losses")
    pinned: Mapping[str, int] = {"action_repeat": 1}

    def __init__(self, context: SceneContext, settings: BattleSettings) -> None:
        run, judging = context.run, context.purpose == "eval"
        if run.action_repeat != 1:
            raise InputError("In battle, every agent decides in every cycle.", "Use --action-repeat 1.")
        self._context, self._settings = context, settings
        self._rewards = rewards = Rewards() if judging else settings.rewards
        self._make_field = partial(Battlefield, settings.map_size, rewards, as_published=judging)
        self._scatter = 0 if judging else settings.scatter
        self._patience = math.inf if judging else settings.patience or math.inf
        self._fields = [first := self._make_field()]
        self.observation_space, self.action_space = first.observation_space, first.action_space
        self.state_space = first.state_space
        self.teams = (0,) * first.army(settings.side).size
        self.episode_limit = self._limit = (judging and run.max_steps) or settings.max_cycles
        self._opponent = Opponent(run.opponent or (settings.judge if judging else "league"), self, context)
        self._battles = self._count_battles()
        self._live = self._opponent.live_battles(self._battles)  # the first battles are self-play
        self.games = self._battles + self._live
        self._journal = Journal(context.log_dir) if context.purpose == "train" else None
        self._camera: Camera | None = None

    @property
    def has_opponent(self) -> bool:
        return True

    def start(self) -> None:
        settings = self._settings
        while len(self._fields) < self._battles:
            self._fields.append(self._make_field(len(self._fields)))
        own = [field.army(settings.side) for field in self._fields]
        self._armies = [*own, *(army.enemy for army in own[: self._live])]
        log.info(
            "%s against %s, with %d agents a side on a map of %d.",
            *(settings.side.capitalize(), self._opponent.name, len(self.teams), settings.map_size),
        )

    def reset(self, seed: int) -> Step:
        self._commanders: dict[Army, Commander] = {}
        if self._live < self._battles:
            self._draw = self._opponent.picker(self._battles, seed)
        for field in self._fields:
            self._open(field, seed + field.place)
        obs = self._observe(np.zeros((self.games, len(self.teams), *VIEW), np.float32), range(self.games))
        extra = {"game_over": np.zeros(self.games, bool), "alive": self._alive(), "state": self._states()}
        return Step.first(obs, self.rows, **extra)

    def step(self, actions: np.ndarray) -> Step:
        acted = self._alive()
        for army, chosen in zip(self._armies, actions.reshape(self.games, -1), strict=True):
            army.order(chosen[army.slots], "blue")
        shapings = [Shaping(army, self._rewards) for army in self._armies]
        self._fight(self._fields)
        for shaping in shapings:
            shaping.pay(self.selves.steps if self.selves else math.inf)

        wiped_out = np.array([army.field.wiped_out for army in self._armies])
        over = wiped_out | [self._is_cut(army.field) for army in self._armies]
        alive = self._alive()
        terminated = acted & (~alive | wiped_out.repeat(len(self.teams)))
        step = Step(
            obs=self._observe(np.zeros((self.games, len(self.teams), *VIEW), np.float32), range(self.games)),
            reward=np.concatenate([army.rewards for army in self._armies]),
            terminated=terminated,
            truncated=acted & ~terminated & over.repeat(len(self.teams)),
            game_over=over,
            alive=alive,
            state=self._states(),
        )
        step.final_obs = step.obs
        if over.any():
            self._begin_again(step)
        return step

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes:
        """Play `episodes` battles with `policy`. Dead agents and finished battles are skipped for speed."""
        self._draw = self._opponent.picker(self._battles, seed)
        player = PolicyCommander("model", policy, self._battles)
        limit = max_steps or self._limit
        waves = []
        for done in range(0, episodes, self._battles):
            wave = [field.army(self._settings.side) for field in self._fields[: episodes - done]]
            self._commanders = {}
            for army in wave:
                self._open(army.field, seed + done + army.field.place, opposed=True)
            while playing := [a for a in wave if not a.field.wiped_out and a.field.cycles < limit]:
                player.command(playing)
                self._fight([army.field for army in playing])
            results = [(a.total_reward / a.size, a.field.cycles, a.has_won, a.figures()) for a in wave]
            returns, lengths, wins, figures = zip(*results, strict=True)
            waves.append(Episodes(np.array(returns), np.array(lengths), np.array(wins), _columns(figures)))
            note_episodes(waves[-1:], whole=True)
        return join_episodes(waves)

    def summarise(self, episodes: Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        """Return the win rate, and a score that still ranks strong models: the lead in mean return."""
        return {"win_rate": common["success_rate"], "score": common["reward_gap"]}

    def record(self) -> Recording:
        self._camera = Camera()
        return self._camera.film

    def _count_battles(self) -> int:
        context, size = self._context, len(self.teams)
        usual = min(math.ceil(_USUAL_ROWS / size), _MOST_BATTLES)
        if context.purpose == "train":
            usual = min(usual, max(1, context.run.timesteps // (_STEPS_FOR_EACH_ROW * size)))
        battles = context.run.num_envs or usual
        return min(battles, context.episodes or battles)

    def _open(self, field: Battlefield, seed: int | None, *, opposed: bool = False) -> None:
        field.reset(seed, 0 if opposed else self._scatter)
        if opposed or field.place >= self._live:
            self._commanders[field.army(self._settings.side).enemy] = self._draw(field.rng)
        if self._camera and field.place == 0:
            self._camera.shoot(field)

    def _fight(self, fields: Sequence[Battlefield]) -> None:
        enemies = [army for army in self._commanders if army.field in fields]
        give_orders([self._commanders[army] for army in enemies], enemies)
        for field in fields:
            field.fight()
        if self._camera and fields[0].place == 0:
            self._camera.shoot(fields[0])

    def _is_cut(self, field: Battlefield) -> bool:
        return field.cycles >= self._limit or field.quiet_cycles >= self._patience

    def _begin_again(self, step: Step) -> None:
        """Add the results of finished battles to `step`, restart them, and update its observations."""
        step.success = np.array([army.has_won for army in self._armies])
        step.metrics = _columns([army.figures() for army in self._armies])
        step.final_state = step.state
        ended = step.ended.nonzero()[0]
        for game in ended[ended < self._battles]:
            army = self._armies[game]
            if self._journal:
                opponent = self._commanders.get(army.enemy)
                self._journal.add(army, opponent.name if opponent else "self", self.selves)
            self._open(army.field, None)
        step.obs = self._observe(step.obs.reshape(self.games, -1, *VIEW).copy(), ended.tolist())
        step.alive, step.state = self._alive(), self._states()

    def _observe(self, by_game: np.ndarray, games: Sequence[int]) -> np.ndarray:
        for game in games:
            by_game[game, self._armies[game].slots] = self._armies[game].views("blue")
        return by_game.reshape(-1, *VIEW)

    def _alive(self) -> np.ndarray:
        return np.concatenate([army.alive for army in self._armies])

    def _states(self) -> np.ndarray:
        """Return the global state for each army. It is all zeros once either side has no agents left."""
        return np.stack([army.field.state(army.side) * (not army.field.wiped_out) for army in self._armies])


def _columns(figures: Sequence[Mapping[str, float]]) -> dict[str, np.ndarray]:
    return {name: np.array([each[name] for each in figures], float) for name in figures[0]}
