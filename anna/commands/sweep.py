from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from anna.console.figures import duration, number, short_path
from anna.console.flags import Flag
from anna.console.options import (
    JUDGING_FLAGS,
    SCENE_FLAGS,
    STAGE_FLAGS,
    TRAINING_FLAGS,
    DryRun,
    TrustModel,
    command,
)
from anna.console.plugin_flags import INSTALLED
from anna.console.terminal import Terminal, plain_table
from anna.core.config import Request
from anna.core.sections import parse_assignment
from anna.core.system.shell import shell_line
from anna.sweeps.search.space import as_text
from anna.sweeps.settings import SweepSettings

if TYPE_CHECKING:
    from anna.sweeps.plan import SweepPlan
    from anna.sweeps.record import SweepRecord, Training
    from anna.sweeps.search.verdict import Estimate
    from anna.sweeps.sweep import SweepResult

_LEFT_OUT = ("model_out", "checkpoint_every", "verify", "render", *INSTALLED.setting_keys("not_in_sweeps"))
_SHARED = (*TRAINING_FLAGS, *STAGE_FLAGS, *JUDGING_FLAGS, *SCENE_FLAGS)
_FLAGS = (
    Flag("init_model", "Training", "FILE"),
    *(flag for flag in _SHARED if flag.key not in _LEFT_OUT and not flag.key.startswith("stages.")),
)


def _setting_option(key: str, metavar: str | None = "N") -> Any:
    field = SweepSettings.model_fields[key]
    shown = "on" if field.default is True else str(field.default or "") or False
    return typer.Option(metavar=metavar, help=field.description, show_default=shown, rich_help_panel="Sweep")


def _option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, **details, rich_help_panel="Sweep")


_VARY = (
    "A setting to vary, as in n_epochs=1,2,4 or gamma=0.9..0.99. Unset: [sweep.space], or the algorithm's."
)


@command(*_FLAGS)
def sweep(
    terminal: Terminal,
    request: Request,
    trials: Annotated[int | None, _setting_option("trials")] = None,
    vary: Annotated[list[str] | None, _option(metavar="KEY=VALUES", help=_VARY)] = None,
    seeds: Annotated[int | None, _setting_option("seeds")] = None,
    confirm_seeds: Annotated[int | None, _setting_option("confirm_seeds")] = None,
    metric: Annotated[str | None, _setting_option("metric", "NAME")] = None,
    direction: Annotated[str | None, _setting_option("direction", "max|min")] = None,
    prune: Annotated[bool | None, _setting_option("prune", None)] = None,
    parallel: Annotated[int | None, _setting_option("parallel")] = None,
    curriculum: Annotated[bool, _option("--curriculum", help="Train as `anna curriculum` would.")] = False,
    sweep_dir: Annotated[
        Path | None, _option(metavar="DIR", help="The sweep's folder. Unset: a new folder in agents/sweeps.")
    ] = None,
    resume: Annotated[bool, _option("--resume", help="Continue --sweep-dir, or the latest sweep.")] = False,
    dry_run: DryRun = False,
    trust_model: TrustModel = False,
) -> None:
    """Search for better settings, and confirm the winner on fresh seeds. Or repeat a run over seeds."""
    from anna.sweeps.plan import SweepOptions, plan_sweep
    from anna.sweeps.sweep import sweep

    counts = {"trials": trials, "seeds": seeds, "confirm_seeds": confirm_seeds, "parallel": parallel}
    options = SweepOptions(
        settings={**counts, "metric": metric, "direction": direction, "prune": prune},
        space=dict(parse_assignment(each, "--vary", "n_epochs=1,2,4") for each in vary or ()),
        curriculum=curriculum,
        sweep_dir=sweep_dir,
        resume=resume,
        trust_model=trust_model,
    )
    plan = plan_sweep(request, options)
    _show_plan(terminal, plan)
    if not dry_run:
        _show_result(terminal, sweep(plan, partial(_show_ending, terminal)))


def _show_plan(terminal: Terminal, plan: "SweepPlan") -> None:
    record, settings = plan.record, plan.record.sweep
    asked = record.model_dump(mode="json", include={"scene", "algo", "timesteps", "sweep", "space"})
    terminal.report = {"sweep_dir": str(plan.folder.path.absolute()), **asked}
    what = f"{settings.seeds} seeds" if settings.seeds else f"{settings.trials} trials"
    where = f"on Ray at {plan.ray}" if plan.ray else f"{plan.slots} at a time"
    terminal.say(f"{what} of {record.algo} on {record.scene}, {record.timesteps:,} steps each, {where}.")
    if record.space:
        terminal.say(
            f"The {'highest' if record.sign > 0 else 'lowest'} {settings.metric} wins, "
            f"and is then trained beside the defaults on {settings.confirm_seeds} fresh seeds.\n"
        )
        table = plain_table("setting", "default", "tried")
        for key, dimension in record.space.items():
            table.add_row(key, record.default_text(key), str(dimension))
        terminal.show(table)
    terminal.say()


def _show_ending(terminal: Terminal, record: "SweepRecord", training: "Training") -> None:
    figure = f"{record.sweep.metric} {number(record.value_of(training) or 0, 4)}"
    if training.status == "pruned":
        figure = f"pruned at {record.share_at(max(training.looks)):.0%}, {figure}"
    elif training.status == "failed":
        figure = f"failed: {training.cause}"
    varied = [f"{key.rpartition('.')[2]}={as_text(value)}" for key, value in training.varied.items()]
    about = [" ".join(varied) or "the defaults"] if training in record.trials else []
    terminal.err.print(
        " | ".join([training.name, figure, duration(training.seconds), *about]), soft_wrap=True
    )


def _show_result(terminal: Terminal, result: "SweepResult") -> None:
    record, comparison = result.record, result.comparison
    terminal.report = result.to_json()
    if winner := record.winner:
        counts = Counter(each.status for each in record.trials)
        terminal.say(f"\n{len(record.trials)} trials: {', '.join(f'{n} {s}' for s, n in counts.items())}.")
        table = plain_table("setting", "default", f"winner ({winner.name})")
        for key, value in winner.varied.items():
            table.add_row(key, record.default_text(key), as_text(value))
        terminal.show(table)
    if groups := comparison.groups:
        headers = (f"{name}, {len(each.seeds)} seeds" for name, each in groups.items())
        table = plain_table("mean ± deviation (95% interval)", *headers)
        for metric in comparison.main_metrics:
            table.add_row(metric, *(_spread(each.metrics[metric]) for each in groups.values()))
        table.add_row("one training took", *(duration(each.seconds) for each in groups.values()))
        terminal.say()
        terminal.show(table)
    terminal.say()
    if failed := comparison.defaults.failed_seeds:
        terminal.say((f"The defaults failed on the seeds {', '.join(map(str, failed))}.", "bold yellow"))
    if result.profile:
        terminal.say((comparison.sentence, "bold" if comparison.verdict == "better" else "bold yellow"))
        terminal.say("Profile: ", (profile := short_path(result.profile), "bold"))
        if comparison.verdict == "better":
            terminal.say("Next:    ", shell_line(["anna", record.job.command, "--profile", profile]))
    terminal.say("Report:  ", shell_line(["anna", "report", short_path(result.sweep_dir)]))


def _spread(spread: "Estimate") -> str:
    if spread.deviation is None or spread.interval is None:
        return number(spread.mean, 4)
    low, high = (number(end, 4) for end in spread.interval)
    return f"{number(spread.mean, 4)} ± {number(spread.deviation, 2)} ({low} to {high})"
