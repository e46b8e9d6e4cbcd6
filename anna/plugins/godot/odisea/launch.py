"""The command line and environment variables that make Odisea wait for an action on every tick."""

import math
import os
from dataclasses import dataclass

from anna import InputError
from anna.godot.bridge.launch import Launch, project_command

USUAL_RATE = 60

_FORCED = {
    "ANNA_RL_MODE": "1",
    "ANNA_RL_BLOCKING_SYNC": "1",
    "ANNA_RL_READ_TIMEOUT_MS": str(2**31 - 1),  # it cannot be disabled, and a PPO update may be slow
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
    games: int = 1  # the number of processes that run at once
    tick_rate: int = USUAL_RATE

    def command(self) -> list[str]:
        """Build the command line. It omits --max-fps and --threads, whose values Godot 3 reads as a scene."""
        return [
            *project_command(self.engine, self.project.root, window=self.window),
            *([] if self.window or self.engine.server else ["--video-driver", "GLES2"]),
            *([] if self.real_time else ["--fixed-fps", str(self.tick_rate)]),
            self.scene,
        ]

    def variables(self, port: int) -> dict[str, str]:
        # A waiting game polls and takes CPU from the others, so poll less often when there are more games.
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
    """The tick rate that ANNA_RL_PHYSICS_FPS asks for, clamped to the range that Odisea accepts."""
    cap = min(max(_variable("ANNA_RL_PHYSICS_FPS_CAP", 6000), 60), 10_000)
    rate = _variable("ANNA_RL_PHYSICS_FPS", USUAL_RATE)
    return cap if rate <= 0 else min(max(rate, 30), cap)


def episode_limit(action_repeat: int) -> int:
    """The episode limit in steps, from ANNA_RL_MAX_STEPS. Odisea's own limit comes one tick earlier."""
    return math.ceil(max(_variable("ANNA_RL_MAX_STEPS", 1500), 100) / action_repeat)


def _variable(name: str, default: int) -> int:
    text = os.environ.get(name)
    try:
        return int(text) if text else default
    except ValueError:
        raise InputError(f"{name} is '{text}'.", "Set it to a whole number, or unset it.") from None
