"""Logging what anna found in a level: its player, platforms, triggers and removed nodes."""

import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase

from anna.nav.episodes.body import in_words, make_body
from anna.nav.level import Level
from anna.nav.levels.actors import Kind, some_of
from anna.nav.settings import PilotSettings
from anna.toolkit import ONCE

log = logging.getLogger(__name__)

_HEADINGS = {
    Kind.PLATFORM: "Moving platforms",
    Kind.CONVEYOR: "Conveyors",
    Kind.JUMP_PAD: "Jump pads",
    Kind.TELEPORTER: "Teleporters",
    Kind.KILL_ZONE: "Kill zones",
    Kind.FURNITURE: "Loose bodies at rest, which the twin keeps as furniture",
    Kind.PASSER_BY: "Passers-by, which the twin leaves out",
}


def introduce_view(level: Level, *, is_certain: bool) -> None:
    if not level.view.is_2d:
        return
    seen, other = ("the side", "top-down") if level.view.is_side else ("above", "side")
    hint = "" if is_certain else f" If not, add --view {other}."
    log.info("The level is 2D, seen from %s.%s", seen, hint, extra=ONCE)


def introduce_level(level: Level, ignore: Sequence[str]) -> None:
    if level.removed:
        log.info("Removed from the level: %s.", ", ".join(level.removed), extra=ONCE)
    names = {name for path in level.removed for name in (path, path.rpartition("/")[2])}
    for pattern in ignore:
        if not any(fnmatchcase(name, pattern.replace("[", "[[]")) for name in names):
            log.warning("No node matched --ignore %s when the level loaded.", pattern, extra=ONCE)
    for kind, heading in _HEADINGS.items():
        if numbers := level.numbers_of(kind):
            log.info("%s: %s.", heading, some_of(level.actors[n].name for n in numbers), extra=ONCE)
    if level.not_imitated:
        log.info("anna does not imitate %s.", "; nor ".join(level.not_imitated), extra=ONCE)


def introduce_pilot(level: Level, pilot: PilotSettings) -> None:
    if not pilot.measure:
        return
    if level.unmeasured:
        log.warning(
            "The level's player could not be measured: %s. The pilot moves as the stock one does, unless you "
            "set its measures under godot.pilot.",
            level.unmeasured.rstrip("."),
            extra=ONCE,
        )
    elif level.movement:
        other = [name for name, value in level.movement.items() if getattr(pilot, name) != value]
        but = f" but for the {', '.join(other)} that you or the model set," if other else ""
        words = in_words(pilot, make_body(pilot, level.player, level.view))
        log.info("Like the level's player,%s the pilot %s.", but, words, extra=ONCE)
    if level.view.is_2d and not level.movement:
        log.info("The pilot %s.", in_words(pilot, make_body(pilot, level.player, level.view)), extra=ONCE)
