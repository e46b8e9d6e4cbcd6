"""The command line and the variables that put a game into true lock-step."""

import math
import os
from dataclasses import dataclass

from anna import InputError
from anna.godot.bridge.launch import Launch, project_command

USUAL_RATE = 60

_FORCED = {
    "ANNA_RL_MODE": "1",
    "ANNA_RL_BLOCKING_SYNC": "1",
    "ANNA_RL_READ_TIMEOUT_MS": str(2**31 - 1),  # it cannot be switched off, and an update may take long
}
_PREFERRED = {
    "ANNA_ENABLED": "1",
    "ANNA_RL_BINARY_PROTOCOL": "1",
    "ANNA_RL_DISABLE_CPU_SLEEP": "1",
}
_POLL_VARIABLES = ("ANNA_RL_BLOCKING_POLL_USEC", "ANNA_RL_POLL_SLEEP_USEC")
_UNSEEN = dict.fromkeys(
    (
        *("ODISEA_DISABLE_FAKE_SHADOW", "ODISEA_DISABLE_SHADER_WARMUP", "ODISEA_DISABLE_SHADER_WARMUP_IN_RL"),
        *("ODISEA_DISABLE_PERFMON_IN_RL", "ODISEA_QUIET_PERFMON", "ANNA_RL_DISABLE_QODOT"),
    ),
    "1",
)


@dataclass(frozen=True, kw_only=True)
class OdiseaLaunch(Launch):
    games: int = 1  # that play side by side
    tick_rate: int = USUAL_RATE

    def command(self) -> list[str]:
        """It never has --max-fps or --threads, since Godot 3 would take their number for the scene."""
        return [
            *project_command(self.engine, self.project.root, window=self.window),
            *([] if self.window or self.engine.server else ["--video-driver", "GLES2"]),
            *([] if self.real_time else ["--fixed-fps", str(self.tick_rate)]),
            self.scene,
        ]

    def variables(self, port: int) -> dict[str, str]:
        """What the game gets on top of anna's own environment."""
        # A game polls while it waits, on cores that the others need. The more games, the longer each waits.
        polling = dict.fromkeys(_POLL_VARIABLES, str(10 + 30 * (self.games - 1)))
        preferred = _PREFERRED | polling | ({} if self.window else _UNSEEN)
        pace = {
            "ANNA_RL_PHYSICS_FPS": self.tick_rate,
            "ANNA_RL_PHYSICS_FPS_CAP": max(self.tick_rate, USUAL_RATE),
            "ANNA_RL_TARGET_FPS": USUAL_RATE if self.real_time else 0,
        }
        return {
            **{name: value for name, value in preferred.items() if not os.environ.get(name)},
            **{name: str(value) for name, value in pace.items()},
            **_FORCED,
            "ANNA_PORT": str(port),
        }


def asked_tick_rate() -> int:
    """The physics rate that the user's variables stand for, held to the game's own bounds."""
    cap = min(max(_variable("ANNA_RL_PHYSICS_FPS_CAP", 6000), 60), 10_000)
    rate = _variable("ANNA_RL_PHYSICS_FPS", USUAL_RATE)
    return cap if rate <= 0 else min(max(rate, 30), cap)


def episode_limit(action_repeat: int) -> int:
    """The episode limit in steps. The game's own limit, if it has one, comes a tick earlier."""
    return math.ceil(max(_variable("ANNA_RL_MAX_STEPS", 1500), 100) / action_repeat)


def _variable(name: str, default: int) -> int:
    text = os.environ.get(name)
    try:
        return int(text) if text else default
    except ValueError:
        raise InputError(f"{name} is '{text}'.", "Set it to a whole number, or unset it.") from None
