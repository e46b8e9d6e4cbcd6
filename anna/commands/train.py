from typing import TYPE_CHECKING

from anna.console.display import progress_display
from anna.console.options import RUN_FLAGS, SCENE_FLAGS, TRAINING_FLAGS, DryRun, TrustModel, command
from anna.console.results import show_plan, show_result
from anna.console.terminal import Terminal
from anna.core.config import Request

if TYPE_CHECKING:
    from anna.training.courses.stages import Job


@command(*TRAINING_FLAGS, *RUN_FLAGS, *SCENE_FLAGS)
def train(
    terminal: Terminal, request: Request, dry_run: DryRun = False, trust_model: TrustModel = False
) -> None:
    """Train a model on a scene. Ctrl-C saves a checkpoint, and --resume continues from it."""
    train_or_plan(terminal, request, "train", dry_run=dry_run, trust_model=trust_model)


def train_or_plan(
    terminal: Terminal, request: Request, job: "Job", *, dry_run: bool, trust_model: bool
) -> None:
    from anna.training.courses.plan import make_plan
    from anna.training.courses.train import train

    plan = make_plan(request, job, trust_model=trust_model)
    if dry_run:
        show_plan(terminal, plan)
    else:
        show_result(terminal, train(plan, [progress_display(terminal.err)]))
