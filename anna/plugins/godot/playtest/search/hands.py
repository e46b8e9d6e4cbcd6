"""Random input, shaped like a person's: runs, jumps of any length, second jumps, and other buttons."""

import math
from random import Random

from anna.godot.tapes.tape import Step
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.moves import Moves

_STILL = (0.0, 0.0)


class Hands:
    def __init__(self, games: Games, moves: Moves, random: Random) -> None:
        self._games, self._moves, self._random = games, moves, random
        self._view: View = games.blank.seen_as
        climbing = (moves.stick.forward, moves.stick.back) if self._view.is_side else ()
        self._climbing = tuple(filter(None, climbing))

    def direction(self) -> tuple[float, float]:
        if self._view.is_side:
            return self._random.choice((-1.0, 1.0, -1.0, 1.0, 0.0)), 0.0
        angle = self._random.uniform(0, math.tau)
        return round(20 * math.cos(angle)) / 20, round(20 * math.sin(angle)) / 20

    def wander(self) -> list[Step]:
        """A second or two in one direction. A flight may change its direction, and a rest lets lifts come."""
        if self._random.random() < 0.06:
            return self._games.beats(self._random.uniform(0.3, 2.5))
        steps = self.stunt(self.direction())
        if self._random.random() < 0.3:
            turn, stick = self._random.randrange(len(steps)), self.direction()
            steps[turn:] = [step._replace(stick=stick) for step in steps[turn:]]
        return steps

    def stunt(self, stick: tuple[float, float] = _STILL) -> list[Step]:
        random, moves, beats = self._random, self._moves, self._games.beats
        held = [moves.sprint] if moves.sprint and random.random() < 0.7 else []
        if self._climbing and random.random() < 0.25:
            held.append(random.choice((*self._climbing, self._climbing[0])))
        if moves.others and random.random() < 0.1:
            held.append(random.choice(moves.others))
        steps = beats(random.choice((0.0, 0.2, 0.5, 1.2)) * random.uniform(0.5, 1.3), stick, *held)
        for _ in range(random.choice((0, 1, 1, 2, 2, 4)) if moves.jump else 0):
            steps += beats(
                random.choice((0.1, 0.3, 0.5, 0.8)) * random.uniform(0.7, 1.2), stick, *held, moves.jump
            )
            steps += beats(random.choice((0.0, 0.0, 0.2)), stick, *held)
        steps += beats(random.uniform(0.1, 0.6), stick, *held)
        for _ in range(random.choice((0, 0, 1, 1, 2)) if moves.others else 0):
            first, button = random.randrange(len(steps)), random.choice(moves.others)
            for at in range(first, min(first + random.choice((1, 2, 5)), len(steps))):
                steps[at] = steps[at]._replace(buttons=tuple(dict.fromkeys((*steps[at].buttons, button))))
        return steps

    def try_everything(self) -> list[Step]:
        """Stand, and press each button that may work a switch or a door."""
        buttons = [*self._moves.others, *self._climbing[:1]]
        self._random.shuffle(buttons)
        beats = self._games.beats
        return [step for button in buttons for step in (*beats(0.1, _STILL, button), *beats(0.0))]
