"""What a playtest must meet to pass, and how one level fared against that."""

from dataclasses import dataclass
from typing import Any

from anna import AnnaError, GateError, InterruptError
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.gate.levels import Wanted
from anna.plugins.godot.playtest.result import FORMAT_VERSION, PlaytestResult


@dataclass(frozen=True, kw_only=True)
class Gate:
    min_success: float | None = None
    strict: bool = False
    accept: bool = False  # whatever is found passes

    def failure(self, result: PlaytestResult) -> AnnaError | None:
        if result.was_interrupted:
            return InterruptError("Interrupted.", f"What was found until then is in {result.folder}.")
        try:
            if not self.accept:
                result.enforce(self.min_success, strict=self.strict)
        except GateError as error:
            return error
        return None

    def counts(self, fault: LevelFinding, result: PlaytestResult) -> bool:
        """Whether a report shows the fault as a failure. With no gate at all, each fault is one."""
        if self.accept or fault.accepted or not fault.is_fault:
            return False
        return self.strict or result.has_baseline or self.min_success is None or fault.is_pathless_marker


@dataclass(frozen=True, kw_only=True)
class Verdict:
    level: Wanted
    seconds: float
    result: PlaytestResult | None = None
    error: AnnaError | None = None  # with a result, how that fell short

    def to_json(self) -> dict[str, Any]:
        report = (
            self.result.to_json() if self.result else {"version": FORMAT_VERSION, "scene": self.level.scene}
        )
        if error := self.error:
            report |= {"error": error.cause, "mend": error.mend, "output": error.output}
            report["exit_code"] = error.exit_code
        return report
