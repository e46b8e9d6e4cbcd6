from anna.commands.train import train_or_plan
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
from anna.console.terminal import Terminal
from anna.core.config import Request


@command(*STAGE_FLAGS, *TRAINING_FLAGS, *RUN_FLAGS, *JUDGING_FLAGS, *SCENE_FLAGS)
def curriculum(
    terminal: Terminal, request: Request, dry_run: DryRun = False, trust_model: TrustModel = False
) -> None:
    """Train one model through several stages, and then score it on every stage.

    Without --stage, the stages come from anna.toml, else the project's RL scenes, else the bundled levels.
    """
    train_or_plan(terminal, request, "curriculum", dry_run=dry_run, trust_model=trust_model)
