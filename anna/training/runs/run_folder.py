"""The folder of one training run: its record (run.json), its lock and its checkpoints."""

import hashlib
import logging
import os
import platform
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from anna.core.config import Config
from anna.core.errors import InputError, InterruptError, check_version
from anna.core.system.files import discard, unique_folder_name, write_json
from anna.core.system.locks import locked_folder
from anna.core.system.shell import shell_line
from anna.training.models.model import Model
from anna.training.models.model_file import Manifest, ModelFile, keep_previous, read_model, writing_model
from anna.training.runs.provenance import git_state, package_versions
from anna.training.runs.records import RunRecord, check_shape, read_json
from anna.training.runs.relocation import Relocation

log = logging.getLogger(__name__)

VERSION = 1
KEPT_CHECKPOINTS = 3
KEPT_BYTES = 10**9  # fewer checkpoints are kept if they would exceed this, as with a large replay buffer
_OUTPUTS = ("model_out", "runs_dir", "harness.output_prefix")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def fresh(cls, config: Config, subject: str) -> Self:
        """Choose a new run's folder, without creating it: `run_dir`, or else a new name in `runs_dir`."""
        name = unique_folder_name(subject, config.algorithm.name)
        return cls(config.run.run_dir or config.run.runs_dir / name)

    @classmethod
    def latest(cls, runs_dir: Path, matches: Callable[[dict[str, Any]], bool]) -> Self | None:
        """Find the newest run whose run.json `matches`, skipping runs that failed with no checkpoint."""
        matching = []
        for run in (cls(path.parent) for path in runs_dir.glob("*/run.json") if not path.parent.is_symlink()):
            with suppress(InputError):
                record = run.read_record()
                if matches(record) and (run.checkpoints or record.get("status") != "failed"):
                    matching.append(run)
        return max(matching, key=lambda run: run.record_path.stat().st_mtime_ns, default=None)

    @property
    def record_path(self) -> Path:
        return self.path / "run.json"

    @property
    def summary_path(self) -> Path:
        return self.path / "summary.json"

    @property
    def best_path(self) -> Path:
        """The best model of the current stage, under `until_plateau`."""
        return self.path / "best.zip"

    @property
    def log_dir(self) -> Path:
        return self.path / "logs"

    @property
    def checkpoints(self) -> list[Path]:
        """The paths of the checkpoints, oldest first."""
        return sorted((self.path / "checkpoints").glob("step_*.zip"))

    def read_record(self) -> dict[str, Any]:
        hint = "Start a new run, perhaps with --init-model and one of its checkpoints."
        try:
            record = read_json(self.record_path)
            check_version(self.path, record["version"], VERSION)
            check_shape(record, RunRecord)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise InputError(
                f"{self.path} holds no run to resume.", "Leave out --resume to start one."
            ) from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{self.record_path} is damaged: {error}.", hint) from error
        return _relocated(record, self.path)

    def finished_model(self, steps: int) -> Path | None:
        """The path of the model that the run wrote, if it finished at exactly `steps` steps, or else None."""
        result = self.read_record().get("result")
        return Path(result["model"]) if result and result["timesteps"] == steps else None

    def own_model(self) -> Path | None:
        """The path of this run's model or, if another run overwrote it, of the best copy that remains."""
        if result := self.read_record().get("result"):
            written = Path(result["model"])
            for path in (written, written.with_suffix(".previous.zip")):
                if path.is_file() and self._receipt(path.read_bytes()).exists():
                    return path
        return next(iter([*self.path.glob("rounds/r*.zip"), *self.checkpoints[::-1]]), None)

    def resume_command(self) -> str:
        return shell_line(["anna", self.read_record()["job"], "--resume", "--run-dir", str(self.path)])

    @contextmanager
    def occupied(
        self, job: str, config: Config, stages: Sequence[Config], *, resume: bool
    ) -> Iterator[dict[str, Any]]:
        """Create and lock the folder, and yield its run.json as a dict, which is saved before and after."""
        with self._locked(config.run.runs_dir):
            if not resume and self.checkpoints:
                raise InputError(
                    f"{self.path} already holds a run.", "Add --resume, or choose another --run-dir."
                )
            for draft in (self.path / "checkpoints").glob(".step_*.tmp"):  # left by a killed run
                discard(draft)
            record = _describe(job, config, stages)
            record["folder"] = str(self.path.resolve())
            if resume and (result := self.read_record().get("result")):
                record["result"] = result  # kept until the resumed run has a result
                shutil.rmtree(self._receipts, ignore_errors=True)  # so that the finished model is backed up
            write_json(self.record_path, record)
            if config.run.latest_link:
                self._link_as(config.run.runs_dir / "latest")
            try:
                yield record
                record["status"] = "out_of_time" if record["result"].get("out_of_time") else "finished"
            except BaseException as error:
                stopped = isinstance(error, InterruptError | KeyboardInterrupt)
                record |= {"status": "interrupted"} if stopped else {"status": "failed", "error": str(error)}
                raise
            finally:
                with suppress(OSError):  # a full disk must not hide the error that it caused
                    write_json(self.record_path, record)

    def save_checkpoint(self, model: Model) -> Path:
        path = self.path / "checkpoints" / f"step_{model.manifest.timesteps:012d}.zip"
        model.save(path, with_state=True)
        kept = min(KEPT_CHECKPOINTS, max(1, KEPT_BYTES // path.stat().st_size))
        for old in [each for each in self.checkpoints if each <= path][:-kept]:
            discard(old)
        return path

    def deliver(self, path: Path, model: bytes, manifest: Manifest) -> None:
        """Write a model to `path`. A file there that this run did not write becomes NAME.previous.zip."""
        if path.is_file() and not self._receipt(path.read_bytes()).exists():
            keep_previous(path)
        self._receipts.mkdir(exist_ok=True)
        self._receipt(model).touch()
        with writing_model(path) as file:
            file.write(model)
        write_json(path.with_suffix(".meta.json"), manifest.model_dump(mode="json"))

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

    @property
    def _receipts(self) -> Path:
        return self.path / ".delivered"

    def _receipt(self, model: bytes) -> Path:
        return self._receipts / hashlib.sha256(model).hexdigest()

    def _link_as(self, link: Path) -> None:
        draft = link.with_name(f".{link.name}.{secrets.token_hex(4)}.tmp")
        try:
            link.parent.mkdir(parents=True, exist_ok=True)
            draft.symlink_to(os.path.relpath(self.path.resolve(), link.parent.resolve()), True)
            draft.replace(link)
        except (OSError, ValueError) as error:  # on Windows, only administrators may create links
            draft.unlink(missing_ok=True)
            log.warning("Cannot make the link %s: %s", link, error)

    def _locked(self, runs_dir: Path) -> AbstractContextManager[None]:
        def make() -> None:
            is_new = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            if is_new:  # keep Godot from importing logs and checkpoints
                in_runs_dir = self.path.parent == runs_dir and not (runs_dir / "project.godot").exists()
                ((runs_dir if in_runs_dir else self.path) / ".gdignore").touch()

        return locked_folder(self.path, make, kind="a run folder", doing="training", flag="--run-dir")


def scene_names(stages: Sequence[Config]) -> str:
    return ", ".join(stage.scene.name for stage in stages)


def _relocated(record: dict[str, Any], folder: Path) -> dict[str, Any]:
    """If the run was copied or moved with its project, make its record name that project's files."""
    result = record.get("result") or {}
    if not (was := record.get("folder") or result.get("run_dir")):
        return record
    move = Relocation.of(Path(was), folder.resolve())
    scenes = [record["scene"]] if record["job"] == "train" else record["scene"].split(", ")
    record["scene"] = ", ".join(move.of_inputs(scenes))
    for key, value in record["chosen"].items():
        record["chosen"][key] = move.of_output(value) if key in _OUTPUTS else move.of_inputs(value)
    if result:
        result["model"] = move.of_inputs(result["model"])
    return record


def _describe(job: str, config: Config, stages: Sequence[Config]) -> dict[str, Any]:
    return {
        "version": VERSION,
        "status": "running",
        "job": job,
        "scene": scene_names(stages),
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
