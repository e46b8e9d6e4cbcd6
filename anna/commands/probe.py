from typing import TYPE_CHECKING, Annotated

import typer

from anna.console.figures import duration
from anna.console.flags import Flag
from anna.console.options import RAY_FLAG, SCENE_FLAGS, command
from anna.console.terminal import Terminal, plain_table
from anna.core.config import Request
from anna.core.errors import GateError, InputError

if TYPE_CHECKING:
    from anna.training.scenes.tuning import TuneResult

_Tune = Annotated[
    bool,
    typer.Option("--tune", help="Find the numbers of games and agents that train fastest on this machine."),
]


@command(
    Flag("min_sps", "Options", help="Exit with 3 below this many steps/s."),
    Flag(
        "algo",
        "Tuning",
        "NAME",
        names=lambda registry: registry.algorithms.claims,
        help="With --tune: the algorithm that learns.",
    ),
    Flag("timesteps", "Tuning", help="With --tune: the run's steps, which may limit the batch."),
    RAY_FLAG,
    *SCENE_FLAGS,
)
def probe(
    terminal: Terminal,
    request: Request,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long each measurement lasts.")] = 3,
    tune: _Tune = False,
) -> None:
    """Measure a scene's speed with random actions, or with --tune find the sizes that train fastest."""
    if not 0 < seconds < float("inf"):
        raise InputError("--seconds must be above 0.")
    min_sps = request.run_settings().min_sps
    speed = (_tune if tune else _probe)(terminal, request, seconds)
    if speed < min_sps:
        raise GateError(
            f"{speed:,.0f} steps/s is below min_sps, {min_sps:,.0f}.",
            "Check for other load on the machine, or raise --cpu-threads or --num-envs.",
        )


def _probe(terminal: Terminal, request: Request, seconds: float) -> float:
    from anna.training.scenes.probe import probe

    result = probe(request, seconds)
    terminal.report = dict(vars(result))
    terminal.say(f"{result.scene} ({result.engine}): ", (f"{result.steps_per_second:,.0f} steps/s", "bold"))
    terminal.say(
        f"A batch of {result.agents:,} took {result.timesteps:,} steps ({result.episodes:,} episodes) "
        f"in {duration(result.seconds)}, after {duration(result.startup_seconds)} of start-up."
    )
    terminal.say(f"Observations: {result.observation_space}. Actions: {result.action_space}.")
    return result.steps_per_second


def _tune(terminal: Terminal, request: Request, seconds: float) -> float:
    from anna.training.scenes.tuning import tune

    result = tune(request, seconds)
    terminal.report = result.to_json()
    terminal.say(f"Training {result.algo} on {result.scene} ({result.best.engine}):")
    table = plain_table(*result.best.settings, "batch", "steps/s", "learning", "steps an update", "")
    for measured in result.trials:
        table.add_row(
            *map(str, measured.settings.values()),
            f"{measured.agents:,}",
            f"{measured.steps_per_second:,.0f} ± {measured.noise / 2:.0%}",
            f"{measured.learning_share:.0%}",
            f"{measured.steps_per_update:,.0f}" if measured.steps_per_update else "-",
            measured.verdict + (", chosen" if measured is result.best else ""),
            style="bold" if measured is result.best else None,
        )
    terminal.show(table)
    terminal.say()
    _advise(terminal, result)
    return result.best.steps_per_second


def _advise(terminal: Terminal, result: "TuneResult") -> None:
    if result.out_of_time:
        terminal.say("Time ran out before every size was tried. Set the best size above, then tune again.")
    if len(result.trials) == 1:
        terminal.say("No other size could be tried.")
    elif not result.changes and not result.trials[0].steps_per_update:
        terminal.say("No advice: the measurements were too short for a whole update. Raise --seconds.")
    elif not result.changes:
        terminal.say("Keep the present settings: no other size is clearly better.")
    else:
        terminal.say(f"For {terminal.report['gain']:.0%} more steps a second, put this in anna.toml:\n")
        for key, value in sorted(result.changes.items(), key=lambda change: "." in change[0]):
            table, _, name = key.rpartition(".")
            terminal.say(f"[{table}]\n" if table else "", f"{name} = {value}")
