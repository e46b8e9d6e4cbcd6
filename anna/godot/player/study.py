"""Adding the player's measured movement, the kill height and the areas' effects to a baked `Level`."""

import logging
import re
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from anna.core.errors import InputError, RunError
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.peer import is_hang
from anna.godot.player.actions import COMMENT, inputs_to_try
from anna.godot.player.falling import Fall, fall_from, kill_plane_height
from anna.godot.player.ground import UnmeasurableError
from anna.godot.player.movement import Measurement
from anna.godot.player.session import Held, PlayerSession, X, Y, start_with_player
from anna.godot.player.triggers import UNTRIED, Triggers
from anna.nav.episodes.body import like_player
from anna.nav.episodes.units import in_metres
from anna.nav.level import Level
from anna.nav.levels.actors import Kind, some_of
from anna.nav.levels.view import View
from anna.nav.settings import PilotSettings

logger = logging.getLogger(__name__)

_NOT_MOVEMENT = {"radius", "height", "collision_mask", "measure", "interacts", "controls"}
MOVEMENT = set(PilotSettings.model_fields) - _NOT_MOVEMENT - {"jump_cut"}

_HEADROOM = 20.0  # metres from the level's top up to the test floor
_FARTHEST = 500.0  # from the player's start, where positions are still exact enough
_PLACE = re.compile(r"res://.*:\d+")


def with_player_studied(level: Level, launch: Launch) -> Level:
    """Return the level with its player's movement and triggers measured, or with `unmeasured` set."""
    if level.player:
        level = _Study(level, launch).run()
    return level.without(Kind.AREA)


def _stated(answer: object, view: View) -> dict[str, float]:
    """The movement that a player's `anna_movement()` returns. What it leaves out is the stock pilot's."""
    try:
        stated = like_player(PilotSettings.model_validate(answer), {}, view)
        in_metres(stated, view)
    except ValidationError as error:
        problem = error.errors()[0]
        what = f"a bad {problem['loc'][0]}" if problem["loc"] else "no dictionary"
        raise UnmeasurableError(f"its anna_movement() returned {what}") from error
    except InputError as error:
        raise UnmeasurableError(f"its anna_movement() returned too much: {error.cause}") from error
    return stated.model_dump(include=MOVEMENT | ({"jump_cut"} & stated.model_fields_set))


class _Study:
    def __init__(self, level: Level, launch: Launch) -> None:
        assert level.player
        self._level = level
        self._launch = launch
        self._start = np.array(level.player.feet)
        corners = level.triangles[level.layers != 0].reshape(-1, 3)
        self._far_corner = np.minimum(np.vstack((corners, self._start)).max(axis=0), self._start + _FARTHEST)
        self._jump: Held = {}
        self._lift = 0.0
        self._fall: Fall | None = None
        self._untried = [level.actors[number].name for number in level.numbers_of(Kind.AREA)]
        self._games = ExitStack()
        self._session: PlayerSession | None = None

    def run(self) -> Level:
        with self._games:
            for stage in (self._measure, self._find_kill_height, self._find_triggers):
                try:
                    stage(self._session or self._open())
                except (InputError, RunError) as error:
                    logger.debug("The game with the player in it failed: %s", error.cause)
                    if not self._level.movement:  # it would only fail again
                        what = "hung" if is_hang(error) else "quit or crashed"
                        self._give_up(self._level.unmeasured or f"the game {what} with the player in it")
                        break
                    self._session = None
        if self._untried and self._level.movement:  # or else `unmeasured` tells that anna learnt nothing
            flaw = f"{UNTRIED}: {some_of(self._untried)}"
            self._level = replace(self._level, not_imitated=(*self._level.not_imitated, flaw))
        reason = self._level.unmeasured
        if reason and self._session and (place := _PLACE.search(self._session.script_error())):
            self._give_up(f"{reason}, and {place[0]} has an error")
        return self._level

    def _open(self) -> PlayerSession:
        game = start_with_player(self._launch)
        self._games.callback(game.close)
        self._session = PlayerSession(game, lift=self._lift)
        self._session.await_player()
        return self._session

    def _measure(self, session: PlayerSession) -> None:
        try:
            if not (facts := session.describe()).get("shape"):
                raise UnmeasurableError("the game removed it or changed the scene as soon as it ran")
            keys = {action: set(map(int, codes)) for action, codes in facts["input_map"].items()}
            inputs = inputs_to_try(keys, COMMENT.sub("", facts["code"]), is_2d=session.view.is_2d)
            measurement = Measurement(session, inputs, float(self._far_corner[Y]) + _HEADROOM)
            measurement.land(facts)
            movement = (
                _stated(facts["stated"], session.view)
                if "stated" in facts
                else measurement.finish(measurement.walk())
            )
            self._level = replace(self._level, movement=movement)
            self._jump = measurement.jump_input
        except UnmeasurableError as error:
            self._give_up(str(error))
        self._lift = session.lift
        session.set_floor(None)
        session.set_block(None)

    def _find_kill_height(self, session: PlayerSession) -> None:
        if session.view.is_top_down:
            return
        if session.is_gone:
            session.reload()
        beside = self._start.copy()
        beside[X] = self._far_corner[X] + 5
        if not session.is_gone and (fall := fall_from(session, beside)):
            self._fall, self._level = fall, replace(self._level, kill_height=round(fall.height, 2))

    def _find_triggers(self, session: PlayerSession) -> None:
        if not self._untried:
            return
        session.reload()
        if not session.is_gone:
            level = Triggers(self._level, session, self._open, self._jump, self._fall).find()
            heights = [each for each in (level.kill_height, kill_plane_height(level)) if each is not None]
            self._level = replace(level, kill_height=max(heights, default=None))
            self._untried = []

    def _give_up(self, reason: str) -> None:
        self._level = replace(self._level, unmeasured=reason)
