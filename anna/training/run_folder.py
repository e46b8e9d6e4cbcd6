"""The folder of one run: its record, its lock and its checkpoints."""

import json
import logging
import platform
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from anna.core.config import Config
from anna.core.errors import InputError, InterruptError
from anna.core.files import write_json
from anna.training.model import Model
from anna.training.model_file import ModelFile, read_model
from anna.training.provenance import git_state, package_versions

log = logging.getLogger(__name__)

VERSION = 1
KEPT_CHECKPOINTS = 3


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def fresh(cls, config: Config) -> Self:
        """A name that no other run has, even one that starts in the same second. Nothing is created yet."""
        scene = re.split(r"[/\\:]", config.scene.name)[-1].removesuffix(".tscn")
        words = re.sub(r"[^\w-]+", "_", f"{scene[:40]}-{config.algorithm.name}")
        return cls(config.run.runs_dir / f"{datetime.now():%Y%m%d-%H%M%S}-{words}-{secrets.token_hex(2)}")

    @classmethod
    def latest(cls, runs_dir: Path, **wanted: str) -> Self:
        """The run last worked on whose record has the `wanted` values. One with a checkpoint comes first."""
        matching = []
        for path in runs_dir.glob("*/run.json"):
            with suppress(InputError):
                if wanted.items() <= cls(path.parent).read_record().items():
                    matching.append(cls(path.parent))
        if not matching:
            of = f" of {' with '.join(wanted.values())}" if wanted else ""
            raise InputError(
                f"There is no run{of} to resume in {runs_dir}.",
                "Name its folder with --run-dir, or leave out --resume to start one.",
            )
        return max(matching, key=lambda run: (bool(run.checkpoints), run.record_path.stat().st_mtime_ns))

    @property
    def record_path(self) -> Path:
        return self.path / "run.json"

    @property
    def log_dir(self) -> Path:
        return self.path / "logs"

    @property
    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        return sorted((self.path / "checkpoints").glob("step_*.zip"))

    def read_record(self) -> dict[str, Any]:
        mend = "Start a new run, perhaps with --init-model and one of its checkpoints."
        try:
            record = json.loads(self.record_path.read_bytes())
            newer = record["version"] > VERSION
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(
                f"{self.path} holds no run to resume.", "Leave out --resume to start one."
            ) from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{self.record_path} is damaged: {error}.", mend) from error
        if newer:
            raise InputError(f"{self.path} was written by a newer anna.", "Upgrade anna.")
        if not {"scene", "algo", "chosen"} <= record.keys():
            raise InputError(f"{self.record_path} is incomplete.", mend)
        return record

    @contextmanager
    def occupied(self, config: Config, *, resume: bool) -> Iterator[dict[str, Any]]:
        """Create and lock the folder. Its record is written now, and again with whatever the block adds."""
        with self._locked(config.run.runs_dir):
            if not resume and self.checkpoints:
                raise InputError(
                    f"{self.path} already holds a run.", "Add --resume, or choose another --run-dir."
                )
            for draft in (self.path / "checkpoints").glob(".step_*.tmp"):  # left by a killed run
                draft.unlink()
            record = _describe(config)
            write_json(self.record_path, record)
            try:
                yield record
                record["status"] = "finished"
            except BaseException as error:
                interrupted = isinstance(error, InterruptError | KeyboardInterrupt)
                record |= (
                    {"status": "interrupted"} if interrupted else {"status": "failed", "error": str(error)}
                )
                raise
            finally:
                with suppress(OSError):  # a full disk must not hide the error that it caused
                    write_json(self.record_path, record)

    def save_checkpoint(self, model: Model) -> Path:
        path = self.path / "checkpoints" / f"step_{model.manifest.timesteps:012d}.zip"
        model.save(path, with_state=True)
        for old in [each for each in self.checkpoints if each <= path][:-KEPT_CHECKPOINTS]:
            old.unlink()
        return path

    def read_checkpoint(self) -> ModelFile | None:
        """The newest checkpoint that can be read, or None if the run never wrote one."""
        newest_first = self.checkpoints[::-1]
        for path in newest_first:
            try:
                return read_model(path)
            except InputError as error:
                if path == newest_first[-1]:
                    raise
                log.warning("%s Trying the checkpoint before it.", error.cause)
        return None

    @contextmanager
    def _locked(self, runs_dir: Path) -> Iterator[None]:
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            is_new = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            if is_new:  # keep Godot from importing logs and checkpoints
                in_runs_dir = self.path.parent == runs_dir and not (runs_dir / "project.godot").exists()
                ((runs_dir if in_runs_dir else self.path) / ".gdignore").touch()
            lock.acquire()
        except Timeout as error:
            raise InputError(
                f"Another anna is training in {self.path}.", "Stop it, or choose another --run-dir."
            ) from error
        except OSError as error:
            raise InputError(
                f"Cannot use {self.path} as a run folder: {error.strerror}.", "Choose another --run-dir."
            ) from error
        try:
            yield
        finally:
            lock.release()


def _describe(config: Config) -> dict[str, Any]:
    return {
        "version": VERSION,
        "status": "running",
        "scene": config.scene.name,
        "algo": config.algorithm.name,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "command": sys.argv,
        "platform": platform.platform(),
        "versions": package_versions(),
        "plugins": config.request.registry.origins,
        "git": git_state(),
        "chosen": config.chosen,
        "settings": {
            key: {"value": each.value, "source": each.source} for key, each in config.entries.items()
        },
    }
