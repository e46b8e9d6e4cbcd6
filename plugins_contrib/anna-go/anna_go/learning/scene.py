"""The scene `go`: games against an opponent, from random openings, with the colours alternating."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

import anna
from anna_go.board import NAMES, Board, Side
from anna_go.learning.matches import is_over, lead_of, most_plies, opening
from anna_go.learning.opponents import AimlessPolicy, opponent_of
from anna_go.learning.planes import observation_space, observe
from anna_go.learning.settings import GoSettings
from anna_go.players import CommError, Player
from anna_go.players.picture import drawing
from anna_go.referee import counted_result
from anna_go.vertices import move_of

_GAMES = 8
_FRAMES_PER_SECOND = 2


@dataclass
class _Game:
    seed: int
    board: Board
    side: Side
    offers: int = 0
    rejections: int = 0
    opponents_rejections: int = 0

    def play(self, move: int) -> bool:
        """Play a move, or pass if the move is illegal. Return whether it was illegal."""
        is_rejected = self.board.judge(move) is not None
        self.board.play(self.board.pass_move if is_rejected else move)
        return is_rejected


class GoScene(anna.SimpleScene):
    """Games of Go. A step is the agent's move and the reply. An illegal move is a rejection and a pass."""

    success_name = "win_rate"
    has_opponent = True
    headline_metrics = ("lead",)
    baseline_episodes = 10

    def __init__(self, context: anna.SceneContext) -> None:
        self.settings: GoSettings = context.settings
        size = self.settings.size
        self.observation_space = observation_space(size)
        self.action_space = spaces.Discrete(size * size + 1)
        self.games = min(context.run.num_envs or _GAMES, context.episodes or 2**31)
        self.episode_limit = most_plies(size) // 2
        self._make_opponent = opponent_of(self, context)
        self._opponents: list[Player] = []
        self._film: anna.Film | None = None

    def reset(self, seed: int) -> anna.Step:
        self.close()
        self._opponents = [self._make_opponent(seed + index) for index in range(self.games)]
        self._retired = np.zeros(self.games, bool)
        self._playing = [self._begin(index, seed + index) for index in range(self.games)]
        self._filmed = self._playing[0]
        self._draw()
        return anna.Step.first(self._observe(), self.games)

    def step(self, actions: np.ndarray) -> anna.Step:
        for index in np.flatnonzero(~self._retired).tolist():
            self._play(index, int(actions[index]))
        games, komi = self._playing, self.settings.komi
        counted = np.array([game.board.both_passed for game in games]) & ~self._retired
        cut = np.array([is_over(game.board) for game in games]) & ~self._retired & ~counted
        leads = np.array([lead_of(game.side, game.board, komi) for game in games])
        metrics = {
            "lead": np.where(counted, leads, np.nan),
            "unfinished": cut.astype(float),
            "rejections_per_offer": np.array([game.rejections / max(1, game.offers) for game in games]),
            "opponent_rejections": np.array([game.opponents_rejections for game in games], float),
        }
        rewards = np.where(counted, np.sign(leads), 0).astype(np.float32)
        obs, final_obs = self._observe(), None
        if ended := np.flatnonzero(counted | cut).tolist():
            for index in ended:  # an odd stride changes the colour
                games[index] = self._begin(index, games[index].seed + (self.games | 1))
            obs, final_obs = self._observe(), obs
        return anna.Step(obs, rewards, counted, cut, final_obs, success=rewards > 0, metrics=metrics)

    def retire(self, games: np.ndarray) -> None:
        self._retired |= games

    def close(self) -> None:
        while self._opponents:
            self._opponents.pop().close()

    def record(self) -> anna.Film:
        self._film = anna.Film(_FRAMES_PER_SECOND)
        return self._film

    def baselines(self, episodes: int, seed: int, max_steps: int | None) -> Mapping[str, anna.Policy]:
        return {"random": AimlessPolicy(seed)}

    def summarise(self, episodes: anna.Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        """Score by win rate, and break ties by the margin of victory, not by the length of the game."""
        return {"score": common["success_rate"] + common.get("lead", 0) / self.settings.size**2}

    def _begin(self, index: int, seed: int) -> _Game:
        game = _Game(seed, *opening(self.settings, seed))
        if game.board.to_move != game.side:
            self._reply(index, game)
        return game

    def _play(self, index: int, move: int) -> None:
        game = self._playing[index]
        game.offers += 1
        game.rejections += game.play(move)
        if not is_over(game.board):
            self._reply(index, game)
        if game is self._filmed:
            self._draw()

    def _reply(self, index: int, game: _Game) -> None:
        try:
            offer = self._opponents[index].offer(game.board, self.settings.komi)
            move = move_of(offer, game.board.size)
        except (CommError, ValueError) as error:
            raise anna.SceneLostError(f"The opponent failed: {error}.") from error
        game.opponents_rejections += game.play(move)

    def _observe(self) -> np.ndarray:
        return observe([game.board for game in self._playing], self.settings.komi)

    def _draw(self) -> None:
        if self._film and not self._film.saved:
            board, caption = self._filmed.board, f"The model is {NAMES[self._filmed.side]}."
            if board.both_passed:
                caption += f" Result: {counted_result(board, self.settings.komi)}"
            self._film.add(np.asarray(drawing(board, caption)))
