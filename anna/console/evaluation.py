"""What `anna eval` prints: the model's score at once, then its table with the baselines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from anna.console.figures import counted, headline_table, number, score_table, short_path
from anna.console.terminal import Terminal

if TYPE_CHECKING:
    from anna.training.evaluation.evaluate import EvalInterrupt, EvalResult


def show_first_score(terminal: Terminal, result: EvalResult, *, more_follows: bool) -> None:
    played = counted(result.episodes, "episode")
    line = f"{short_path(result.model)} on {result.scene} ({result.engine}), {played}"
    if more_follows:
        name = result.success_name.replace("_", " ")
        rate = "" if result.success_rate is None else f"{name} {result.success_rate:.1%}, "
        line += f": {rate}return {number(result.mean_return)}"
    terminal.say(line)


def show_scores(terminal: Terminal, result: EvalResult) -> None:
    manner = "sampled" if result.sample_actions else "greedy"
    baselines = {_label(result, name): score for name, score in result.baselines.items()}
    scores = {f"model ({manner})": result, **baselines}
    terminal.show(score_table("policy", scores))
    if result.baselines and result.constant_action is None and result.headline_metrics:
        terminal.say()
        terminal.show(headline_table("policy", scores))
    elif result.metrics:
        terminal.say(
            "Model's means: ", ", ".join(f"{name} {number(mean)}" for name, mean in result.metrics.items())
        )
    if result.coverage:
        terminal.say(result.coverage["summary"])
    for name, reason in result.baselines_left_out.items():
        terminal.say(f"Left out {name.replace('_', ' ')}: {reason}")
    for label, path in (("Picture: ", result.picture), ("Video: ", result.video)):
        if path:
            terminal.say(label, (short_path(path), "bold"))


def show_interrupted(terminal: Terminal, interrupt: EvalInterrupt) -> None:
    result, early = interrupt.result, interrupt.early
    scored = result.to_json() if result else {"episodes": 0}
    terminal.report = scored | {"partial": True, "planned_episodes": interrupt.planned, "unscored": None}
    if result:
        show_first_score(terminal, result, more_follows=False)
        show_scores(terminal, result)
        covered = f"It covers {result.episodes:,} of {interrupt.planned:,} episodes."
        terminal.say(("The score is partial. ", "bold yellow"), covered)
    if early:
        count, successes = len(early.returns), None if early.success is None else int(early.success.sum())
        mean = float(early.returns.mean())
        terminal.report["unscored"] = {"episodes": count, "successes": successes, "mean_return": mean}
        outcome = f"a mean return of {number(mean)}" if successes is None else f"{successes:,} succeeding"
        terminal.say(
            f"In the unfinished batch, {counted(count, 'episode')} had ended, with {outcome}. ",
            "These are not scored, because the first episodes to end are the short ones.",
        )


def _label(result: EvalResult, name: str) -> str:
    label = name.replace("_", " ")
    if name == "constant" and result.constant_action is not None:
        label = f"always action {result.constant_action}"[:40]
    episodes = result.baselines[name].episodes
    return label if episodes == result.episodes else f"{label} ({counted(episodes, 'episode')})"
