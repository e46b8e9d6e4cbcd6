"""The folder of one sweep, which holds sweep.json, a lock file and the run folder of each training."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from anna.core.errors import InputError, check_version
from anna.core.system.files import unique_folder_name, write_json
from anna.core.system.locks import locked_folder
from anna.sweeps.record import VERSION, SweepRecord
from anna.training.runs.records import check_shape, read_json

SWEEPS_DIR = "agents/sweeps"
RECORD_FILE = "sweep.json"


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @classmethod
    def fresh(cls, sweeps_dir: Path, record: SweepRecord) -> Self:
        subject = record.scene if record.job.command == "train" else record.job.command
        return cls(sweeps_dir / unique_folder_name(subject, record.algo))

    @classmethod
    def all_in(cls, sweeps_dir: Path) -> list[Self]:
        """The sweeps in a folder, most recently changed first."""
        records = sorted(sweeps_dir.glob(f"*/{RECORD_FILE}"), key=lambda each: -each.stat().st_mtime_ns)
        return [cls(each.parent) for each in records]

    @property
    def record_path(self) -> Path:
        return self.path / RECORD_FILE

    @property
    def profile_path(self) -> Path:
        return self.path / "profile.toml"

    @property
    def is_in_use(self) -> bool:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def of(self, training: str) -> Path:
        return self.path / "runs" / training

    def read(self) -> SweepRecord:
        try:
            content = read_json(self.record_path)
            check_version(self.path, content["version"], VERSION)
            return check_shape(content, SweepRecord)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(f"{self.path} holds no sweep.", "Leave out --resume to start one.") from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{self.record_path} is damaged: {error}.", "Start a new sweep.") from error

    def write(self, record: SweepRecord) -> None:
        write_json(self.record_path, record.model_dump(mode="json"))

    def locked(self) -> AbstractContextManager[None]:
        def make() -> None:
            (runs := self.path / "runs").mkdir(parents=True, exist_ok=True)
            (runs / ".gdignore").touch()  # keep Godot from importing logs and models

        return locked_folder(self.path, make, kind="a sweep's folder", doing="sweeping", flag="--sweep-dir")
