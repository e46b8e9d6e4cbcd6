"""An anna model as a player."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import anna
from anna_go.board import Board
from anna_go.learning.planes import observation_space, observe
from anna_go.player import Rejection
from anna_go.vertices import vertex


class PolicyPlayer:
    def __init__(self, policy: anna.Policy) -> None:
        self._policy = policy

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        (move,) = self._policy.act(observe([board], komi), np.array([len(board.moves) < 2]))
        return vertex(int(move), board.size)

    def close(self) -> None:
        pass


class ModelPlayer:
    """A player that loads a model file. It samples its moves, so that its games differ."""

    def __init__(self, path: Path, seed: int | None) -> None:
        self._path = path
        self._agent = anna.load(path, seed=random.Random(seed).getrandbits(32), sample_actions=True)
        self.size = (self._agent.observation_space.shape or (0,))[-1]
        if self._agent.observation_space != observation_space(self.size):
            raise anna.MisfitError(f"{path} does not play Go.", "Train one with: anna train --scene go")

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        if board.size != self.size:
            raise anna.MisfitError(
                f"{self._path} plays on {self.size}x{self.size}, not on {board.size}x{board.size}.",
                f"Play at size {self.size} (--size in harden), or train with --set size={board.size}.",
            )
        move = self._agent.predict(observe([board], komi)[0], starts=len(board.moves) < 2)
        return vertex(int(move), board.size)

    def close(self) -> None:
        pass
