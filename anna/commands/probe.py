from typing import Annotated

import typer

from anna.console.figures import duration
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal
from anna.core.config import Request
from anna.core.errors import GateError, InputError


@command(*SCENE_FLAGS)
def probe(
    terminal: Terminal,
    request: Request,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to measure.")] = 3,
    min_sps: Annotated[float, typer.Option(metavar="N", help="Exit with 3 below this many steps/s.")] = 0,
) -> None:
    """Measure how fast a scene steps, with random actions and no learner."""
    if not (0 < seconds < float("inf") and min_sps >= 0):
        raise InputError("--seconds must be above 0, and --min-sps at least 0.")
    from anna.training.probe import probe

    result = probe(request, seconds)
    terminal.report = dict(vars(result))
    terminal.say(f"{result.scene} ({result.engine}): ", (f"{result.steps_per_second:,.0f} steps/s", "bold"))
    terminal.say(
        f"A batch of {result.agents:,} took {result.timesteps:,} steps ({result.episodes:,} episodes) "
        f"in {duration(result.seconds)}, after {duration(result.startup_seconds)} of start-up."
    )
    terminal.say(f"Observations: {result.observation_space}. Actions: {result.action_space}.")
    if result.steps_per_second < min_sps:
        raise GateError(
            f"{result.steps_per_second:,.0f} steps/s is below --min-sps {min_sps:,.0f}.",
            "Check for other load on the machine, or raise --cpu-threads or --num-envs.",
        )
