"""What a user should know about this bridge. A job opens many scenes, so each thing is said once."""

import logging

from anna.toolkit import ONCE

log = logging.getLogger(__name__)


def _say_once(level: int, message: str) -> None:
    log.log(level, "%s", message, extra=ONCE)


def detected() -> None:
    _say_once(logging.INFO, "Using Odisea's own bridge. `--bridge anna` trains the stock pilot instead.")


def launching() -> None:
    _say_once(
        logging.WARNING,
        "Odisea's bridge listens on all interfaces with no password: keep this machine behind a firewall.",
    )


def attaching() -> None:
    _say_once(
        logging.INFO,
        "A game that you start runs on while anna thinks, unless it has ANNA_RL_BLOCKING_SYNC=1.",
    )


def waiting(port: int) -> None:
    _say_once(logging.INFO, f"Waiting for a game on port {port}.")


def unseeded() -> None:
    _say_once(logging.INFO, "The game cannot be seeded: --seed fixes the model's draws, not the episodes.")


def nothing_ignored() -> None:
    _say_once(logging.WARNING, "--ignore does nothing with Odisea's bridge: the game loads its own scene.")


def changed_rate(rate: int) -> None:
    _say_once(
        logging.WARNING,
        f"ANNA_RL_PHYSICS_FPS gives {rate} ticks a second. That changes the task, and is no faster: "
        "the model may fail at the game's own 60. Unset it.",
    )


def undelayed() -> None:
    _say_once(
        logging.WARNING,
        "If Odisea's own scripts trained this model, it learned with each frame one step late, "
        "and now plays without that delay. `--set one_step_delay=true` restores it.",
    )


def reconnected() -> None:
    _say_once(
        logging.WARNING,
        "The game hung up during a pause, so anna connected again. "
        "Start it with a larger ANNA_RL_READ_TIMEOUT_MS to avoid that.",
    )
