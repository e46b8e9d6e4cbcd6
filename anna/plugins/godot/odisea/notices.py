"""Notices for users of Odisea's protocol. Each is logged once, though a command may open many scenes."""

import logging

from anna.toolkit import ONCE

log = logging.getLogger(__name__)

DETECTED = "Using Odisea's own bridge. `--bridge anna` trains the stock pilot instead."
OPEN_PORT = "Odisea's bridge listens on all interfaces with no password: keep this machine behind a firewall."
ATTACHING = "A game that you start runs on while anna thinks, unless it has ANNA_RL_BLOCKING_SYNC=1."
UNSEEDED = "The game cannot be seeded: --seed fixes the model's draws, not the episodes."
NOTHING_IGNORED = "--ignore does nothing with Odisea's bridge: the game loads its own scene."
CHANGED_RATE = (
    "ANNA_RL_PHYSICS_FPS gives {} ticks a second. That changes the task, and is no faster: "
    "the model may fail at the game's own 60. Unset it."
)
UNDELAYED = (
    "If Odisea's own scripts trained this model, it learned with each frame one step late, "
    "and now plays without that delay. `--set one_step_delay=true` restores it."
)
RECONNECTED = (
    "The game hung up during a pause, so anna connected again. "
    "Start it with a larger ANNA_RL_READ_TIMEOUT_MS to avoid that."
)


def inform(message: str) -> None:
    log.info("%s", message, extra=ONCE)


def warn(message: str) -> None:
    log.warning("%s", message, extra=ONCE)
