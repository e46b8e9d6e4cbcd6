from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from anna import Listener, Progress


class EventWriter(Listener):
    def __init__(self, run_folder: Path) -> None:
        self._writer = SummaryWriter(str(run_folder / "tensorboard"), flush_secs=10)

    def on_progress(self, progress: Progress) -> None:
        for name, value in progress.scalars.items():
            self._writer.add_scalar(name, value, progress.steps)

    def close(self) -> None:
        self._writer.close()
