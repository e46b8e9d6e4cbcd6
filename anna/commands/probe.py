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
    Flag("timesteps", "Tuning", help="With --tune: the budget of the run, which may limit its batch."),
    RAY_FLAG,
    *SCENE_FLAGS,
)
def probe(
    terminal: Terminal,
    request: Request,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to measure, in each trial.")] = 3,
    tune: _Tune = False,
) -> None:
    """Measure how fast a scene steps with random actions and no learner, or tune its size with one."""
    if not 0 < seconds < float("inf"):
        raise InputError("--seconds must be above 0.")
    least = request.run_settings().min_sps
    speed = (_tune if tune else _probe)(terminal, request, seconds)
    if speed < least:
        raise GateError(
            f"{speed:,.0f} steps/s is below min_sps, {least:,.0f}.",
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
    for trial in result.trials:
        table.add_row(
            *map(str, trial.settings.values()),
            f"{trial.agents:,}",
            f"{trial.steps_per_second:,.0f} ± {trial.noise / 2:.0%}",
            f"{trial.learning_share:.0%}",
            f"{trial.steps_per_update:,.0f}" if trial.steps_per_update else "-",
            trial.verdict + (", chosen" if trial is result.best else ""),
            style="bold" if trial is result.best else None,
        )
    terminal.show(table)
    terminal.say()
    _advise(terminal, result)
    return result.best.steps_per_second


def _advise(terminal: Terminal, result: "TuneResult") -> None:
    if result.out_of_time:
        terminal.say("Time ran out before every size was tried. Tune again from the best of these.")
    if len(result.trials) == 1:
        terminal.say("No other size could be tried.")
    elif not result.changes and not result.trials[0].steps_per_update:
        terminal.say("No advice: the trials were too short for a whole update. Raise --seconds.")
    elif not result.changes:
        terminal.say("Keep the present settings: no other size is clearly better.")
    else:
        terminal.say(f"For {terminal.report['gain']:.0%} more steps a second, put this in anna.toml:\n")
        for key, value in sorted(result.changes.items(), key=lambda change: "." in change[0]):
            table, _, name = key.rpartition(".")
            terminal.say(f"[{table}]\n" if table else "", f"{name} = {value}")
