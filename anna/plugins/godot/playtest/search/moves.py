"""Finds the inputs that play the game, by reading its scripts and by trying them."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from anna import InputError
from anna.godot.player.actions import COMMENT, candidate_inputs, playing_inputs
from anna.godot.tapes.session import PlaySession, Run
from anna.godot.tapes.tape import Frame, Stick
from anna.nav.levels.view import View
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.settings import PlaytestSettings

_DIRECTIONS = ("left", "right", "forward", "back")
_ANALOG = re.compile(r"get_?(vector|axis|action_?(raw_?)?strength)\(", re.IGNORECASE)
_SQUARE = ((1, 0), (0, 1), (-1, 0), (0, -1))
_WAITS = (0.5, 6.0)  # seconds; a level may hold the player still at first
_LEAST_WAY = 0.15  # metres
_OBEDIENT = 0.9
_DEATHS = {
    "reloaded": "the level reloads",
    "gone": "the game removes it",
    "paused": "the game stays paused",
    "left": "the game changes the scene",
    "quit": "the game quits",
    "crash": "the game crashes",
    "freeze": "the game freezes",
}


class UnplayableError(InputError):
    """The level's own player cannot be played."""


@dataclass(frozen=True)
class Moves:
    stick: Stick
    jump: str
    sprint: str
    others: tuple[str, ...]
    wait: float  # seconds until the player obeys

    @property
    def all(self) -> tuple[str, ...]:
        directions = (getattr(self.stick, name) for name in _DIRECTIONS)
        return tuple(filter(None, (*directions, self.jump, self.sprint, *self.others)))


class Rehearsal:
    """Tries inputs at the level's start. `facts` is the game's answer to "describe"."""

    def __init__(self, games: Games, settings: PlaytestSettings) -> None:
        self._games, self._settings, self._view = games, settings, games.blank.seen_as
        self._session: PlaySession | None = None
        self.facts: dict[str, Any] = {}
        self.restless: frozenset[str] = frozenset()  # the colliders that move with no help

    def close(self) -> None:
        if self._session:
            self._session.close()

    def meet_player(self) -> None:
        session = self._session = self._games.open()
        while "player" not in self.facts and not session.run.end:
            session.play(self._games.beats(0.0 if not session.run.steps else 0.5))
            self.facts = session.ask("describe")
        if "player" not in self.facts and session.run.end == "gone":
            raise UnplayableError(
                f"The level has no body at {self._settings.player}."
                if self._settings.player
                else "No player was found in the level.",
                "Add the player's body to the group `player`, or set godot.playtest.player to its path. "
                "If another scene adds the player, name that scene with --scene.",
            )
        session.play(self._games.beats(1.5))
        self.restless = frozenset(session.ask("changes").get("changed", ()))
        if session.run.end:
            raise _dead_at_once(session.run, self._games.blank.tick_rate)

    def false_floor_at(self, point: np.ndarray) -> str:
        """The path of what is drawn as a floor at a point where nothing holds the player up, or ""."""
        return str(self._begin(0.5).ask("look", at=point.tolist()).get("drawn", ""))

    def find_moves(self) -> Moves:
        keys = {name: set(map(int, codes)) for name, codes in self.facts["input_map"].items()}
        code, other_code = (COMMENT.sub("", self.facts[key]) for key in ("code", "other_code"))
        inputs = candidate_inputs(keys, code)
        for role, chosen in self._settings.model_dump(include={*_DIRECTIONS, "jump"}).items():
            inputs[role] = inputs[role] if chosen is None else [chosen] * bool(chosen)
            _check_known(inputs[role] if chosen else [], keys, role)
        _check_known(self._settings.moves or (), keys, "moves")
        stick, wait = self._find_stick(inputs, analog=bool(_ANALOG.search(code)))

        jumps = inputs["jump"] + inputs["forward"] * self._view.is_side
        jump = "" if self._view.is_top_down else next((j for j in jumps if self._lifts(j, wait)), "")
        if jump == stick.forward:
            stick = stick.model_copy(update={"forward": ""})
        sprint = next(iter(inputs["sprint"]), "")
        others = self._settings.moves
        if others is None:
            taken = {jump, sprint, *(name for role in _DIRECTIONS for name in inputs[role])}
            read = [name for name in playing_inputs(keys, code, other_code) if name not in taken]
            others = tuple(name for name in read if self._is_harmless(name, wait))
        return Moves(stick, jump, sprint, others, wait)

    def _find_stick(self, inputs: Mapping[str, list[str]], *, analog: bool) -> tuple[Stick, float]:
        for wait in _WAITS:
            scores: dict[Stick, float] = {}
            for stick in _sticks(inputs, self._view, analog=analog):
                scores[stick] = self._obedience(stick, wait)
                if scores[stick] > _OBEDIENT:
                    break
            if scores and max(scores.values()) > 0.2:
                best = max(scores.values())
                return next(stick for stick, score in scores.items() if score > best - 0.05), wait
        pressed = ", ".join(name for role in _DIRECTIONS for name in inputs[role])
        raise UnplayableError(
            f"The player {self.facts['player']} did not move when anna pressed {pressed}."
            if pressed
            else f"No input action or key was found that moves the player {self.facts['player']}.",
            "Name its inputs in godot.playtest.left, right, forward, back and jump.",
        )

    def _obedience(self, stick: Stick, wait: float) -> float:
        """How well the player goes where it is sent, from -1 to 1. A way that is blocked does not count."""
        session, cosines = self._begin(wait), []
        session.use(stick)
        for x, z in _SQUARE[:: 2 if self._view.is_side else 1]:
            session.play(self._games.beats(0.3, (x, z)))
            before = np.array(session.run.feet[-1])
            session.play(self._games.beats(0.25, (x, z)))
            way = (session.run.feet[-1] - before) * (1, 0, 1)
            if (length := float(np.linalg.norm(way))) > _LEAST_WAY and not session.run.teleports:
                cosines.append(way @ (x, 0, z) / length)
            session.play(self._games.beats(0.4))
        return float(np.mean(cosines)) if cosines else 0.0

    def _lifts(self, button: str, wait: float) -> bool:
        session = self._begin(wait)
        for _ in range(10):
            if not session.run.grounded[-1]:
                session.play(self._games.beats(0.3))
        first = len(session.run.feet)
        session.play(self._games.beats(0.4, (0, 0), button) + self._games.beats(0.3))
        heights = np.array(session.run.feet[first - 1 :])[:, Y]
        return bool(heights.max() - heights[0] > _LEAST_WAY)

    def _is_harmless(self, button: str, wait: float) -> bool:
        """Whether the game goes on after a press. A crash is for the search to find."""
        session = self._begin(wait)
        session.play(self._games.beats(0.2, (0, 0), button) + self._games.beats(0.3))
        return session.run.end in ("", "crash", "freeze") and not session.ask("describe").get("is_paused")

    def _begin(self, wait: float) -> PlaySession:
        session = self._session = self._games.renewed(self._session)
        session.play(self._games.beats(wait))
        return session


def _sticks(inputs: Mapping[str, list[str]], view: View, *, analog: bool) -> Iterator[Stick]:
    frames: tuple[Frame, ...] = ("world",) if view.is_2d else ("camera", *get_args(Frame))
    for names in itertools.islice(itertools.zip_longest(*(inputs[role] for role in _DIRECTIONS)), 3):
        named = {
            role: name or next(iter(inputs[role]), "") for role, name in zip(_DIRECTIONS, names, strict=True)
        }
        is_analog = analog and not any(name.startswith("key ") for name in named.values())
        for frame in dict.fromkeys(frames):
            yield Stick(**named, frame=frame, analog=is_analog)


def _check_known(names: "list[str] | tuple[str, ...]", keys: Mapping[str, Any], setting: str) -> None:
    for name in names:
        if name not in keys and not name.startswith("key "):
            known = ", ".join(sorted(each for each in keys if not each.startswith("ui_")))
            raise InputError(
                f"godot.playtest.{setting} names {name}, which is no input action of the project.",
                f'Choose from {known or "its actions"}, or name a key, such as "key E".',
            )


def _dead_at_once(run: Run, tick_rate: int) -> UnplayableError:
    error = next((f" {each.place} fails: {each.message}" for each in run.errors), "")
    touched = f" It had touched {run.touches[-1][1]}." if run.touches else ""
    return UnplayableError(
        f"The player cannot play: {_DEATHS[run.end]} after {run.ticks / tick_rate:.1f} s with no input."
        f"{touched}{error}",
        "Start the player on safe ground, remove what stops it with --ignore, "
        "or name the scene that sets the level up with --scene.",
        output=run.output,
    )
