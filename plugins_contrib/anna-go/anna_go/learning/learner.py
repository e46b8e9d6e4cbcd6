"""`go-dagger`: rounds in which the student plays, KataGo labels, the student trains, and a gate decides."""

import logging
import random
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

import anna
from anna_go.labelling.analysis import Query
from anna_go.labelling.engine import Engine
from anna_go.labelling.installation import find_katago
from anna_go.learning import held_out
from anna_go.learning.examples import Examples
from anna_go.learning.fitting import Fitter
from anna_go.learning.given_labels import add_labels
from anna_go.learning.matches import share_won
from anna_go.learning.network import Network
from anna_go.learning.planes import observation_space
from anna_go.learning.rounds import Round
from anna_go.learning.scene import GoScene
from anna_go.learning.self_play import self_play
from anna_go.learning.settings import DaggerSettings, GoSettings
from anna_go.learning.student import Student
from anna_go.learning.teacher import Teacher

log = logging.getLogger("anna.go")

_POINTS_AT_ONCE = 64 * 81  # of all the boards in self-play, whose positions wait in memory
_LABELS_PER_GATE_GAME = 50  # this and the next keep measuring a small part of a short run
_STEPS_PER_HELD_OUT = 30
_LAST_RATE = 0.05


class _StoppedEarlyError(Exception):
    """The run has no steps left in the middle of a round, as at `max_hours`."""


class GoDagger(anna.Learner):
    """The DAgger learner. Its model is the incumbent: the last student to win the gate, a test match."""

    def __init__(self, context: anna.LearnerContext) -> None:
        size = (context.observation_space.shape or (0,))[-1]
        fits = size and context.observation_space == observation_space(size)
        if not (fits and context.action_space == spaces.Discrete(size * size + 1)):
            raise anna.MisfitError("go-dagger plays only the scene go.")
        self._settings: DaggerSettings = context.settings
        self._threads = context.cpu_threads
        with torch.random.fork_rng([]):
            torch.manual_seed(context.seed)
            self._incumbent = Network(self._settings.channels, self._settings.blocks)
        self._is_trained = False
        self._fitter: Fitter | None = None  # made for training alone, since an optimiser is slow to import
        self._examples = Examples(size)
        self._given_files: list[str] = []
        self._held_out: list[held_out.HeldOutGame] = []
        self._round: Round | None = None
        self._rounds_done = 0

    def learn(self, scene: anna.Scene, run: anna.Run) -> None:
        if not isinstance(go := scene.unwrapped, GoScene):
            raise anna.MisfitError("go-dagger plays only the scene go.")
        rules = go.settings
        katago = find_katago(rules.katago, rules.network)
        engine = Engine(katago, rules.size, visits=self._settings.visits, threads=self._threads)
        with closing(engine), suppress(_StoppedEarlyError):
            teacher = Teacher(engine, lambda: self._pulse(run))
            while run.remaining:
                self._round = current = self._round or self._open_round(run, rules)
                self._gather(current, run, rules, teacher)
                self._train(current, run)
                self._judge(current, run, rules, teacher)

    def _open_round(self, run: anna.Run, rules: GoSettings) -> Round:
        given = 0
        if rules.labels and str(rules.labels) not in self._given_files:
            given = add_labels(self._examples, rules.labels, rules.size)
            self._given_files.append(str(rules.labels))
        return Round.next_of(run, self._settings.reuse / self._settings.batch_size, given)

    def _gather(self, current: Round, run: anna.Run, rules: GoSettings, teacher: Teacher) -> None:
        while wanted := current.size - current.labelled:
            seed = (run.seed, self._rounds_done, current.labelled)
            student = Student(self._incumbent, np.random.default_rng(seed))
            count = min(_POINTS_AT_ONCE // rules.size**2, 2 * wanted // rules.size**2 + 1)
            with run.timed("inference"):
                games = self_play(student, rules, count, random.Random(str(seed)), lambda: self._pulse(run))
            queries = []
            for game in games:
                queries.append(Query(game.board, rules.komi, list(game.planes)[:wanted]))
                wanted -= len(queries[-1].turns)
            for game, analyses in zip(games, teacher.analyse(queries), strict=True):
                if analyses:
                    self._examples.add(np.stack(list(game.planes.values())[: len(analyses)]), analyses)
                    current.labelled += len(analyses)

    def _train(self, current: Round, run: anna.Run) -> None:
        while current.updated < current.updates:
            rng = np.random.default_rng((run.seed, self._rounds_done, current.updated, 1))
            rate = self._settings.learning_rate * (1 - (1 - _LAST_RATE) * _trained_share(current, run))
            with run.timed("learning"):
                losses = self._fitting.update(self._examples.sample(self._settings.batch_size, rng), rate)
            current.updated += 1
            self._pulse(run, losses)

    def _judge(self, current: Round, run: anna.Run, rules: GoSettings, teacher: Teacher) -> None:
        settings, candidate = self._settings, self._fitting.average
        if not self._held_out:
            positions = min(settings.held_out, run.total_steps // _STEPS_PER_HELD_OUT)
            self._held_out = held_out.teachers_games(teacher, rules, positions, run.seed)
        figures = held_out.measure(Student(candidate, all_views=True), self._held_out, teacher, rules)
        verdict, promoted = "It is the first incumbent", True
        if self._is_trained:
            games = min(settings.gate_games, 2 * (current.size // (2 * _LABELS_PER_GATE_GAME) + 1))
            first = 2 * random.Random(f"gate {run.seed} {self._rounds_done}").getrandbits(40)
            students, seeds = (Student(candidate), Student(self._incumbent)), range(first, first + games)
            with run.timed("inference"):
                figures["gate_share"] = won = share_won(*students, rules, seeds, lambda: self._pulse(run))
            promoted = won >= settings.gate
            verdict = f"It won {won:.0%} of {games} games, and is {'' if promoted else 'not '}promoted"
        if promoted:
            self._incumbent.load_state_dict(candidate.state_dict())
        self._is_trained, self._round = True, None
        self._rounds_done += 1
        log.info(
            "Round %d, %s labels: the student loses %.2f points a move, and plays %.0f%% as KataGo. %s.",
            *(self._rounds_done, f"{len(self._examples):,}", figures["points_lost"]),
            *(100 * figures["agreement"], verdict),
        )
        figures |= {"round": self._rounds_done, "promoted": promoted, "labels": len(self._examples)}
        run.tick(current.count(finished=True), figures)

    def _pulse(self, run: anna.Run, metrics: Mapping[str, float] | None = None) -> None:
        assert self._round
        run.tick(self._round.count(), metrics)
        if not run.remaining:
            raise _StoppedEarlyError

    @property
    def _fitting(self) -> Fitter:
        self._fitter = self._fitter or Fitter(self._incumbent)
        return self._fitter

    def policy(self, *, sample: bool, seed: int) -> anna.Policy:
        return Student(self._incumbent, np.random.default_rng(seed) if sample else None, all_views=True)

    def weights(self) -> dict[str, Any]:
        return dict(self._incumbent.state_dict())

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self._incumbent.load_state_dict(weights)
        self._is_trained, self._fitter = True, None

    def state_dict(self) -> dict[str, Any]:
        return {
            "is_trained": self._is_trained,
            "fitter": self._fitter and self._fitter.state(),
            "examples": self._examples.state(),
            "given_files": self._given_files,
            "held_out": self._held_out,
            "round": self._round and asdict(self._round),
            "rounds_done": self._rounds_done,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._is_trained, self._rounds_done = state["is_trained"], state["rounds_done"]
        if state["fitter"]:
            self._fitting.load(state["fitter"])
        self._examples.load(state["examples"])
        self._given_files, self._held_out = state["given_files"], state["held_out"]
        self._round = state["round"] and Round(**state["round"])


def _trained_share(current: Round, run: anna.Run) -> float:
    """Return the share of the run's updates that are done. Unlike progress, it pauses during labelling."""
    steps = run.steps - current.counted + current.size * current.updated / current.updates
    return min(1.0, steps / run.total_steps)
