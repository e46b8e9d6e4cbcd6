"""Failures that anna expects. The command line prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class AnnaError(Exception):
    """An expected failure. `cause` says what is wrong and `mend` what to do about it."""

    exit_code = 1

    def __init__(self, cause: str, mend: str = "", *, output: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.mend = mend
        self.output = output  # the last lines of a child process, where they explain the cause

    def __str__(self) -> str:
        return "\n".join(part for part in (self.cause, self.output, self.mend) if part)


class RunError(AnnaError):
    """The input was sound, but the run failed."""


class SceneLostError(RunError):
    """A game crashed or stalled in mid-play. `close` and then `start` on the scene may bring it back."""


class InputError(AnnaError):
    """A name, file or setting is wrong."""

    exit_code = 2


class MisfitError(InputError):
    """An algorithm or a model cannot work with a scene's spaces."""


class FaultySceneError(InputError):
    """A scene's own script breaks its contract."""


class GateError(AnnaError):
    """The work finished, but fell short of a threshold that the user set."""

    exit_code = 3


class InterruptError(AnnaError):
    """A signal ended the run, after saving."""

    exit_code = 130


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: it suggests the nearest one, or lists the choices."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1):
        return InputError(f"Unknown {kind} '{name}'.", f"Did you mean '{nearest[0]}'?")
    return InputError(f"Unknown {kind} '{name}'.", f"Choose from: {', '.join(choices)}." if choices else "")
