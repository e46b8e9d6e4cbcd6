"""Imports a level's project and checks that its resources load, for `anna preimport` and before a run."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from anna import Finding, InputError, atomic_write, cache_dir
from anna.godot.bridge.launch import slow_start_hint
from anna.godot.engines import Engine, find_editor
from anna.godot.importing.csharp import is_built, require_project_file
from anna.godot.importing.import_state import unimported, unregistered_classes
from anna.godot.importing.resources import OWN_SCRIPT, Loading, load_resources
from anna.godot.project import Project
from anna.godot.projects.dependencies import certain_dependencies, content_hash, dependencies
from anna.plugins.godot.preimport.build_step import build_scripts, unbuilt
from anna.plugins.godot.preimport.import_step import ImportOutcome, ImportStep
from anna.plugins.godot.preimport.logs import RETRY_LOG, SMOKE_LOG, write_log
from anna.plugins.godot.settings import PreimportSettings

log = logging.getLogger(__name__)

_SHOWN_FAULTS = 12
_START_UP = "start-up"


@dataclass(frozen=True)
class Preimport:
    engine: Engine
    project: Project
    scene: str  # a res:// path
    settings: PreimportSettings
    ready_timeout: float  # seconds for the game to start

    def in_full(self) -> list[Finding]:
        built = self._build()
        if built and built.status == "problem":
            return [built]
        findings = self._load_with_retry(self._import())
        if not self.settings.required:
            findings = [_as_note(finding) for finding in findings]
        return [built, *findings] if built else findings

    def before_run(self, *, training: bool) -> None:
        if (built := self._build()) and built.status == "problem":
            raise InputError(built.detail, built.mend)
        if built and built.status == "note":
            log.warning("%s %s", built.detail, built.mend)
        in_full = training and not self.settings.skip_if_unchanged
        imported = self._import() if in_full or self._import_may_help() else None
        if in_full or (training and not self._stamp("loaded").exists()):
            self._report(self._load_with_retry(imported))
        elif imported:
            self._report([imported.finding if imported.blocks_level else _as_note(imported.finding)])

    def require_built(self) -> None:
        """Check that the C# scripts are built. It replaces `before_run` when `before_train` is off."""
        require_project_file(self.project, certain_dependencies(self.project, *self._paths))
        if self.project.uses_csharp and not is_built(self.project):
            raise InputError(
                unbuilt(self.project), "Run `anna preimport`, or build the project in Godot's editor."
            )

    def _report(self, findings: list[Finding]) -> None:
        """Raise if a check failed and `required` is set. Otherwise log problems and notes as warnings."""
        problems = [finding for finding in findings if finding.status == "problem"]
        if problems and problems[0].subject == _START_UP:
            if self.settings.required:
                raise InputError(problems[0].detail, problems[0].mend)
            findings, problems = list(map(_as_note, problems)), []
        details = "\n".join(finding.detail for finding in problems)
        if problems and self.settings.required:
            hint = f"{problems[0].mend} ANNA_PREIMPORT_REQUIRED=0 goes on regardless."
            raise InputError(f"The resources of {self.scene} do not all load.", hint, output=details)
        if problems:
            log.warning("Going on, though the resources of %s do not all load:\n%s", self.scene, details)
        for finding in findings:
            if finding.status == "note":
                log.warning("%s %s", finding.detail, finding.mend)

    @property
    def _paths(self) -> list[str]:
        listed = (path if "://" in path else f"res://{path}" for path in self.settings.resources)
        return [self.scene, *listed]

    def _files(self) -> set[Path]:
        return dependencies(self.project, *self._paths, OWN_SCRIPT)

    def _build(self) -> Finding | None:
        require_project_file(self.project, certain_dependencies(self.project, *self._paths))
        return build_scripts(self.project, self.settings.timeout_sec) if self.project.uses_csharp else None

    def _import_step(self, unloadable: Sequence[str] = ()) -> ImportStep:
        """Set up the import. `unloadable` lists paths that failed to load, so the level needs them too."""
        editor = find_editor(self.project, self.settings.editor_bin, self.engine)
        certain = certain_dependencies(self.project, *self._paths, *unloadable)
        return ImportStep(editor, self.project, self.settings, self._files() | certain, certain)

    def _import_may_help(self) -> bool:
        if not unimported(self.project, self._files()):
            return False
        return not self._stamp("imported", self._import_step().programs.values()).exists()

    def _import(self, unloadable: Sequence[str] = ()) -> ImportOutcome:
        step = self._import_step(unloadable)
        outcome = step.run()
        if outcome.finished and not outcome.blocks_level:
            _leave(self._stamp("imported", step.programs.values()))
        return outcome

    def _load_with_retry(self, imported: ImportOutcome | None) -> list[Finding]:
        """Load the resources, importing again on failure. If they load, an import problem is only a note."""
        loading = self._load(SMOKE_LOG)
        with suppress(OSError):
            RETRY_LOG.unlink()  # left by an earlier run
        if loading.stalled_at_start:
            hint = f"{slow_start_hint(self.project)} The log is {SMOKE_LOG}."
            stall = Finding(_START_UP, "problem", loading.faults[0], hint)
            return [stall, imported.finding] if imported else [stall]
        if loading.faults or (imported and imported.blocks_level):
            log.info("Some resources did not load. Trying once more.")
            if self.project.import_cache.exists() or unimported(self.project, self.project.files()):
                imported = self._import(loading.failed)
            loading = self._load(RETRY_LOG)
        if loading.faults:
            loaded = Finding("resources", "problem", "\n".join(loading.faults[:_SHOWN_FAULTS]), self._hint())
        else:
            own = f", and {OWN_SCRIPT} passed" if self.project.file(OWN_SCRIPT).is_file() else ""
            loaded = Finding("resources", "ok", f"{loading.count:,} loaded{own}")
            _leave(self._stamp("loaded"))
        if imported is None:
            return [loaded]
        stands = loading.faults or imported.blocks_level
        return [imported.finding if stands else _as_note(imported.finding), loaded]

    def _load(self, report: Path) -> Loading:
        seconds = self.settings.smoke_timeout_sec
        loading = load_resources(self.engine, self.project, self._paths, seconds, self.ready_timeout)
        write_log(report, loading.transcript)
        return loading

    def _hint(self) -> str:
        hint = f"The log is {RETRY_LOG}."
        if self.project.major == 3 and (classes := unregistered_classes(self.project, self._files())):
            return (
                f"{hint} Godot 3 knows a class_name only from project.godot, which anna never edits, and "
                f"which lacks {', '.join(classes)}: open the project once in the editor."
            )
        return hint

    def _stamp(self, step: str, programs: Iterable[Path] = ()) -> Path:
        """The path of a cache marker that exists if `step` passed for the current files and `programs`."""
        project = self.project
        state = [content_hash(project, *self._paths, OWN_SCRIPT), unimported(project, self._files())]
        tools = [self.engine.version, self.settings.editor_bin, self.settings.disable_editor_plugins]
        key = json.dumps([project.root, self._paths, state, [*tools, *programs]], default=str)
        return cache_dir() / "preimports" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.{step}"


def _leave(stamp: Path) -> None:
    with suppress(OSError), atomic_write(stamp):  # without the marker, the step merely runs again
        pass


def _as_note(finding: Finding) -> Finding:
    return replace(finding, status="note") if finding.status == "problem" else finding
