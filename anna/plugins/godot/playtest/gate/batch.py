"""Playtests the levels of one call in turn, against a baseline or to write one."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from anna import AnnaError, InputError, InterruptError, Listener, Request, RunError
from anna.plugins.godot.output_files import check_output_file
from anna.plugins.godot.playtest.folder import USUAL_HOME
from anna.plugins.godot.playtest.gate.baseline import FILE_NAME, Baseline, record_of, way_to
from anna.plugins.godot.playtest.gate.levels import (
    Wanted,
    default_level,
    folder_names,
    named_levels,
    recorded_levels,
)
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.gate.verdict import Gate, Verdict
from anna.plugins.godot.playtest.job import run_playtest
from anna.plugins.godot.playtest.result import FORMAT_VERSION

log = logging.getLogger(__name__)


class Batch:
    """Making one raises for what would spoil all its levels. Call `test` for each, then `accept`."""

    def __init__(
        self,
        request: Request,
        names: Sequence[str],
        gate: Gate,
        *,
        model: Path | None = None,
        out: Path | None = None,
        baseline: Path | None = None,
    ) -> None:
        self.gate, self._request, self._model = gate, request, model
        self.verdicts: list[Verdict] = []
        self._gone: list[str] = []  # the baseline's levels that the project no longer has
        known = (Baseline.load_if_any if gate.accept else Baseline.load)(baseline) if baseline else None
        if names := names or ([str(request.overrides["scene"])] if "scene" in request.overrides else []):
            self.levels = named_levels(request, names)
        elif baseline and known and (known.levels or not gate.accept):
            self.levels = recorded_levels(known, baseline)
            if gate.accept and (kept := [each for each in self.levels if not each.error]):
                self.levels, self._gone = kept, [each.key for each in self.levels if each.error]
        else:
            self.levels = [default_level(request, model)]

        projects = {project.root.resolve(): project for each in self.levels if (project := each.project)}
        if len(projects) > 1 and (baseline or gate.accept):
            raise InputError(
                f"A baseline is for one project, and these levels are in {len(projects)}.",
                "Test each project in a call of its own.",
            )
        self._project = next(iter(projects.values()), None)
        self.baseline = baseline or (self._project.root if self._project else Path()) / FILE_NAME
        self._known = None if gate.accept else known
        if gate.accept:
            Baseline.load_if_any(self.baseline)
            check_output_file(self.baseline, "--baseline")

        home = out or request.file.beside(USUAL_HOME)
        folders = [home / name for name in folder_names(self.levels)] if self.has_several else [out]
        self._folders = dict(zip(self.levels, folders, strict=True))

    @property
    def has_several(self) -> bool:
        return len(self.levels) > 1

    @property
    def was_interrupted(self) -> bool:
        return any(isinstance(each.error, InterruptError) for each in self.verdicts)

    def test(self, level: Wanted, listeners: Iterable[Listener] = ()) -> Verdict:
        begun, result, error = time.monotonic(), None, level.error
        try:
            if not error:
                result = run_playtest(
                    replace(self._request, overrides={**self._request.overrides, "scene": level.scene}),
                    self._model,
                    self._folders[level],
                    listeners,
                    record=self._record(level),
                    needs_pilot=self.gate.min_success is not None,
                )
                error = self.gate.failure(result)
        except AnnaError as raised:
            error = raised
        except (KeyboardInterrupt, Exception) as raised:
            if not self.has_several:
                raise
            error = RunError(f"{type(raised).__name__}: {raised}", "Test this level alone to see where.")
            error = InterruptError("Interrupted.") if isinstance(raised, KeyboardInterrupt) else error
        self.verdicts.append(
            Verdict(level=level, seconds=time.monotonic() - begun, result=result, error=error)
        )
        return self.verdicts[-1]

    def accept(self) -> dict[str, LevelRecord]:
        """Write the baseline, if that was asked for and there is something to write. Return what is new."""
        if not self.gate.accept or self.was_interrupted:
            return {}
        records = {each.level.key: record_of(each.result) for each in self.verdicts if each.result}
        if records:
            old = Baseline.load_if_any(self.baseline)  # another call may have added to it meanwhile
            kept = {key: record for key, record in old.levels.items() if key not in self._gone}
            way = way_to(self._project, self.baseline) if self._project else old.project
            Baseline(kept | records, way).save(self.baseline)
            for level, result in ((each.level, each.result) for each in self.verdicts):
                if result and not result.by_player and kept.get(level.key, LevelRecord()).tapes:
                    log.warning("The pilot played %s, so the baseline has lost its tapes.", level.key)
            for key in self._gone:
                log.info("%s is no longer in the project, so the baseline has lost it too.", key)
        return records

    def enforce(self) -> None:
        """Raise the gravest outcome: an interruption, a level that could not be tested, or a failed gate."""
        errors = [(each.level.key, each.error) for each in self.verdicts if each.error]
        if not errors:
            return
        if self.was_interrupted and (self.has_several or self.gate.accept):
            raise InterruptError(f"Interrupted{', so no baseline was written' * self.gate.accept}.")
        gravest = min((error for _, error in errors), key=lambda error: error.exit_code)
        if not self.has_several:
            raise gravest
        names = ", ".join(key for key, _ in errors)
        cause = f"{len(errors)} of {len(self.levels)} levels did not pass: {names}."
        raise type(gravest)(cause, "Each one's cause is above.")

    def to_json(self) -> dict[str, Any]:
        results = [each.result for each in self.verdicts if each.result]
        if not self.has_several:
            return results[0].to_json() if results else {}
        return {
            "version": FORMAT_VERSION,
            "levels": [each.to_json() for each in self.verdicts],
            "faults": sum(len(each.faults) for each in results),
            "new_faults": sum(len(each.new_faults) for each in results),
        }

    def _record(self, level: Wanted) -> LevelRecord | None:
        if not self._known:
            return None
        if level.key not in self._known.levels:
            log.warning(
                "%s is not in the baseline, so each of its faults is new. --accept adds it.", level.key
            )
        return self._known.levels.get(level.key, LevelRecord())
