from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from anna.console.display import progress_display
from anna.console.figures import number, short_path
from anna.console.flags import Flag
from anna.console.options import (
    JUDGING_FLAGS,
    RUN_FLAGS,
    SCENE_FLAGS,
    STAGE_FLAGS,
    TRAINING_FLAGS,
    DryRun,
    TrustModel,
    command,
)
from anna.console.plugin_flags import target_flag
from anna.console.results import show_plan, show_result
from anna.console.terminal import Terminal
from anna.core.config import Request
from anna.training.courses.harness.targets import SUCCESS_TARGET

if TYPE_CHECKING:
    from anna.training.courses.harness.rounds import HarnessResult
    from anna.training.courses.harness.standings import Standings

_ROUND_FLAGS = (
    Flag("harness.rounds", "Rounds"),
    Flag("harness.min_rounds", "Rounds"),
    Flag("harness.output_prefix", "Rounds", "PATH"),
    Flag("harness.max_model_mb", "Rounds", "MB"),
    Flag("harness.min", "Targets", "NAME=VALUE", "--min", kind=list[str]),
    Flag("harness.max", "Targets", "NAME=VALUE", "--max", kind=list[str]),
    target_flag(SUCCESS_TARGET),
    Flag("harness.strict", "Targets"),
)
_TRAINING_FLAGS = (
    replace(flag, spelling="--timesteps --timesteps-per-round", default="half of the scene's, else 100000")
    if flag.key == "timesteps"
    else flag
    for flag in TRAINING_FLAGS
    if flag.key != "model_out"
)


@command(*STAGE_FLAGS, *_ROUND_FLAGS, *_TRAINING_FLAGS, *RUN_FLAGS, *JUDGING_FLAGS, *SCENE_FLAGS)
def harness(
    terminal: Terminal, request: Request, dry_run: DryRun = False, trust_model: TrustModel = False
) -> None:
    """Train through the stages, evaluate on the last, and repeat until the targets are met.

    Without --stage, the stages come from anna.toml, else the project's RL scenes, else the bundled levels.
    """
    from anna.training.courses.harness.rounds import harness
    from anna.training.courses.plan import make_plan

    plan = make_plan(request, "harness", trust_model=trust_model)
    if dry_run:
        show_plan(terminal, plan)
        return
    result = harness(plan, [progress_display(terminal.err)], partial(_show_round, terminal))
    _show_verdict(terminal, result)
    show_result(terminal, result)
    result.enforce_targets()


def _show_round(terminal: Terminal, standings: "Standings") -> None:
    played = standings.rounds[-1]
    terminal.say(
        (f"Round {played.number} of {standings.settings.rounds}: ", "bold"),
        f"score {number(played.metrics.get('score', 0))}",
        ", the best so far" if played is standings.best else "",
    )
    _show_targets(terminal, standings, played.metrics)


def _show_verdict(terminal: Terminal, result: "HarnessResult") -> None:
    standings = result.standings
    if best := standings.best:
        missed = ", ".join(result.shortfalls)
        met = "It meets every target." if standings.targets else "No targets are set."
        verdict = (f"It misses: {missed}.", "bold yellow") if missed else (met, "bold green")
        terminal.say(f"The best model is from round {best.number}. ", verdict)
        terminal.say("Summary: ", short_path(result.summary))
    if result.final_metrics and standings.targets:
        terminal.say("The best model on new episodes, which were not used to choose it:")
        _show_targets(terminal, standings, result.final_metrics)


def _show_targets(terminal: Terminal, standings: "Standings", metrics: Mapping[str, float]) -> None:
    width = max((len(target.metric) for target in standings.targets), default=0)
    for target in standings.targets:
        value = number(metrics[target.metric]) if target.metric in metrics else "-"
        wanted = f"at {'least' if target.kind == 'min' else 'most'} {target.bound:g}"
        mark = ("met", "green") if target.is_met(metrics) else ("missed", "bold yellow")
        terminal.say(f"  {target.metric:<{width}}  {value:>8}  {wanted:<15}", mark)
