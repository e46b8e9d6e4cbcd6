"""Importing a level's project and trying its resources: on request, and by itself before a run."""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from anna import Finding, InputError, atomic_write, cache_dir
from anna.godot.dependencies import content_hash, dependencies
from anna.godot.engines import Engine, find_editor
from anna.godot.import_state import unimported, unregistered_classes
from anna.godot.importing import import_project
from anna.godot.project import Project
from anna.godot.resources import OWN_SCRIPT, Loading, load_resources
from anna.plugins.godot.settings import PreimportSettings

log = logging.getLogger(__name__)

REPORTS = Path("reports")
IMPORT_LOG = REPORTS / "import_resources_train.log"
SMOKE_LOG = REPORTS / "resource_smoke_train.log"
RETRY_LOG = REPORTS / "resource_smoke_train_retry.log"
_SHOWN_FAULTS = 12


@dataclass(frozen=True)
class Preimport:
    engine: Engine
    project: Project
    scene: str  # a res:// path
    settings: PreimportSettings

    def in_full(self) -> list[Finding]:
        """Import, and load. As an import can end badly and still have done its work, loading decides."""
        findings = [self._import(), self._load()]
        if findings[-1].status == "ok" or not self.settings.required:
            return [replace(each, status="note") if each.status == "problem" else each for each in findings]
        return findings

    def before_run(self, *, training: bool) -> None:
        """Only what is needed: an import if the level waits for one, and for training, the loading."""
        settings = self.settings
        if training and not settings.skip_if_unchanged:
            last = self.in_full()[-1]
        else:
            waits = unimported(self.project, self._files()) and not self._stamp("imported").exists()
            if waits and (imported := self._import()).status != "ok":
                log.warning("%s %s", imported.detail, imported.mend)
            if not training or self._stamp("loaded").exists():
                return
            last = self._load()
        if last.status != "ok" and settings.required:
            mend = f"{last.mend} ANNA_PREIMPORT_REQUIRED=0 goes on regardless."
            raise InputError(f"The resources of {self.scene} do not all load.", mend, output=last.detail)
        if last.status != "ok":
            log.warning("Going on, though the resources of %s do not all load:\n%s", self.scene, last.detail)

    @property
    def _paths(self) -> list[str]:
        listed = (path if "://" in path else f"res://{path}" for path in self.settings.resources)
        return [self.scene, *listed]

    def _files(self) -> set[Path]:
        return dependencies(self.project, *self._paths, OWN_SCRIPT)

    def _import(self) -> Finding:
        settings = self.settings
        editor = find_editor(self.project, settings.editor_bin, self.engine)
        log.info("Importing %s with Godot %s.", self.project.root, editor.version)
        job = import_project(
            editor,
            self.project,
            seconds=settings.timeout_sec,
            editor_plugins=not settings.disable_editor_plugins,
            software_gl=settings.force_software,
        )
        _write_report(IMPORT_LOG, job.transcript)
        if job.failure:
            return Finding("import", "problem", f"The import {job.failure}.", f"Its log is {IMPORT_LOG}.")
        self._leave_stamp("imported")
        return Finding("import", "ok", f"{self.project.root}, with Godot {editor.version}")

    def _load(self) -> Finding:
        loading = self._load_once(SMOKE_LOG)
        with suppress(OSError):
            RETRY_LOG.unlink()  # that of an earlier run
        if loading.faults:
            log.info("Some resources did not load. Trying once more.")
            if self.project.import_cache.exists() or unimported(self.project, self.project.files()):
                self._import()
            loading = self._load_once(RETRY_LOG)
        if loading.faults:
            return Finding("resources", "problem", "\n".join(loading.faults[:_SHOWN_FAULTS]), self._mend())
        self._leave_stamp("loaded")
        own = f", and {OWN_SCRIPT} passed" if self.project.file(OWN_SCRIPT).is_file() else ""
        return Finding("resources", "ok", f"{loading.count:,} loaded{own}")

    def _load_once(self, report: Path) -> Loading:
        loading = load_resources(self.engine, self.project, self._paths, self.settings.smoke_timeout_sec)
        _write_report(report, loading.transcript)
        return loading

    def _mend(self) -> str:
        files = self._files()
        mend = f"The log is {RETRY_LOG}."
        if self.project.major == 3 and (classes := unregistered_classes(self.project, files)):
            return (
                f"{mend} Godot 3 knows a class_name only from project.godot, which anna never edits, and "
                f"which lacks {', '.join(classes)}: open the project once in the editor."
            )
        if self.settings.disable_editor_plugins and unimported(self.project, files):
            return f"{mend} If an editor plugin imports these, set ANNA_PREIMPORT_DISABLE_EDITOR_PLUGINS=0."
        return mend

    def _stamp(self, step: str) -> Path:
        """A file that exists if `step` has passed on the project as it is now."""
        project = self.project
        state = [content_hash(project, *self._paths, OWN_SCRIPT), unimported(project, self._files())]
        tools = [self.engine.version, self.settings.editor_bin, self.settings.disable_editor_plugins]
        key = json.dumps([project.root, self._paths, state, tools], default=str)
        return cache_dir() / "preimports" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.{step}"

    def _leave_stamp(self, step: str) -> None:
        with suppress(OSError), atomic_write(self._stamp(step)):  # without it, the step is only repeated
            pass


def _write_report(path: Path, text: str) -> None:
    try:
        with suppress(FileExistsError):  # a folder that was already there is the user's
            REPORTS.mkdir()
            (REPORTS / ".gdignore").touch()
        with atomic_write(path) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        log.warning("%s could not be written: %s.", path, error.strerror)
