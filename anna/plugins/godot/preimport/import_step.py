"""Imports a level's assets, and checks the resulting files, since Godot's editor always exits with 0."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from anna import Finding
from anna.godot.engines import Engine
from anna.godot.importing.converters import (
    BLENDER,
    FBX2GLTF,
    Converter,
    converter_for,
    find_program,
    obstacle,
)
from anna.godot.importing.editor_import import Import, import_project
from anna.godot.importing.import_state import unimported_assets
from anna.godot.project import Project
from anna.plugins.godot.preimport.logs import IMPORT_LOG, write_log
from anna.plugins.godot.settings import PreimportSettings

log = logging.getLogger(__name__)

_SHOWN = 5  # the most file names or error lines that a message lists
_CONVERTER_ERROR = re.compile(
    r"^(?:\w+Error: |Error: (?!Python|script failed)|ERROR: .*(?:Blender|FBX2glTF)).*", re.MULTILINE
)


@dataclass(frozen=True)
class ImportOutcome:
    finding: Finding
    blocks_level: bool = False  # a file that the level needs is not imported, or its import is stale
    finished: bool = True


@dataclass(frozen=True)
class ImportStep:
    editor: Engine
    project: Project
    settings: PreimportSettings
    possible: Collection[Path]  # the files that the level may use
    certain: Collection[Path]  # the files that the level certainly uses

    @cached_property
    def programs(self) -> dict[Converter, Path]:
        """The paths of the installed converters (Blender, FBX2glTF) that the level's files need."""
        named = {BLENDER: self.settings.blender_bin, FBX2GLTF: self.settings.fbx2gltf_bin}
        wanted = set(map(self._converter, self.possible))
        allowed = (each for each in named if each in wanted and not obstacle(each, self.editor, self.project))
        return {each: path for each in allowed if (path := find_program(each, named[each], self.editor))}

    def run(self) -> ImportOutcome:
        project, settings = self.project, self.settings
        models = {file: converter for file in project.files() if (converter := self._converter(file))}
        skipped = {file for file in models if file not in self.possible or models[file] not in self.programs}
        log.info("Importing %s with Godot %s.", project.root, self.editor.version)
        done = import_project(
            self.editor,
            project,
            programs=self.programs,
            skipped=skipped,
            seconds=settings.timeout_sec,
            editor_plugins=not settings.disable_editor_plugins,
            software_gl=settings.force_software,
        )
        write_log(IMPORT_LOG, done.job.transcript)
        return self._judge(done, skipped)

    def _converter(self, file: Path) -> Converter | None:
        return converter_for(file, self.editor, self.project)

    def _judge(self, done: Import, skipped: set[Path]) -> ImportOutcome:
        left = {*unimported_assets(self.project), *done.rejected}
        blocking = {file for file in left if file in self.certain}
        see_log = f"The log is {IMPORT_LOG}."
        if done.job.failure:
            finding = Finding("import", "problem", f"The import {done.job.failure}.", see_log)
            return ImportOutcome(finding, bool(blocking), finished=False)
        if missed := blocking or {file for file in left if file in self.possible}:
            kinds = dict.fromkeys(map(self._converter, sorted(missed)))
            causes, hints = zip(*(self._explain(missed, kind, done) for kind in kinds), strict=True)
            finding = Finding("import", "problem", "\n".join(causes), " ".join([*hints, see_log]))
            return ImportOutcome(finding, bool(blocking))
        if others := left - skipped:
            detail = f"Godot did not import {self._names(others)}, which the level does not seem to use."
            return ImportOutcome(Finding("import", "note", detail, see_log))
        unused = f", leaving out {self._names(left)}, which the level does not use" if left else ""
        detail = f"{self.project.root}, with Godot {self.editor.version}{unused}"
        return ImportOutcome(Finding("import", "ok", detail))

    def _explain(self, missed: set[Path], converter: Converter | None, done: Import) -> tuple[str, str]:
        """Return (cause, hint) for the unimported files that need `converter` (None: no converter)."""
        files = {file for file in missed if self._converter(file) is converter}
        names = self._names(files)
        if converter is None:
            hint = "Check that it is not damaged, and is of a kind that this Godot imports."
            has_plugins = '"' in self.project.settings.get("editor_plugins/enabled", "")
            if has_plugins and self.settings.disable_editor_plugins and not files <= set(done.rejected):
                hint = "If an editor plugin imports it, set ANNA_PREIMPORT_DISABLE_EDITOR_PLUGINS=0."
            return f"Godot did not import {names}.", hint
        if switched_off := obstacle(converter, self.editor, self.project):
            return f"Godot cannot import {names}: {switched_off}", "Turn it on in Project Settings."
        if converter not in self.programs:
            return f"Godot needs {converter.name} to import {names}, and none was found.", converter.hint
        errors = list(dict.fromkeys(_CONVERTER_ERROR.findall(done.job.output)))[:_SHOWN]
        return (
            "\n".join([f"{converter.name} at {self.programs[converter]} did not convert {names}.", *errors]),
            f"{converter.name} may be too old for the file or for this Godot. {converter.hint}",
        )

    def _names(self, files: set[Path]) -> str:
        names = ", ".join(map(self.project.res_path, sorted(files)[:_SHOWN]))
        return f"{names} and {len(files) - _SHOWN} more" if len(files) > _SHOWN else names
