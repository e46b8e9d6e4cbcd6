"""Failures that anna expects. The command line prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class AnnaError(Exception):
    """An expected failure. `cause` says what is wrong, and `mend` is a hint on what to do about it."""

    exit_code = 1

    def __init__(self, cause: str, mend: str = "", *, output: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.mend = mend
        self.output = output  # the last lines of a child process, where they explain the cause

    def __str__(self) -> str:
        return "\n".join(part for part in (self.cause, self.output, self.mend) if part)


class RunError(AnnaError):
    """The input was valid, but the run failed."""


class SceneLostError(RunError):
    """A game crashed or stalled while playing. Calling `close`, then `start`, may recover the scene."""


class WindowClosedError(RunError):
    """The user closed the window of a game that was playing."""


class InputError(AnnaError):
    """A name, file or setting is wrong."""

    exit_code = 2


class MisfitError(InputError):
    """An algorithm or a model cannot work with a scene's observation or action space."""


class FaultySceneError(InputError):
    """A scene's own script does not follow the interface that anna requires."""


class GateError(AnnaError):
    """The work finished, but fell short of a threshold that the user set."""

    exit_code = 3


class InterruptError(AnnaError):
    """A signal such as Ctrl-C ended the run, after anna saved its progress."""

    exit_code = 130


def as_anna_error(error: Exception) -> AnnaError:
    """Return an `AnnaError` unchanged, and convert any other exception to a `RunError`."""
    return error if isinstance(error, AnnaError) else RunError(f"{type(error).__name__}: {error}")


def check_version(what: object, version: float, newest: int) -> None:
    """Refuse a stored file whose format is too new. `what` is its path, or a phrase that names it."""
    if version > newest:
        raise InputError(f"{what} comes from a newer anna, in format {version}.", "Upgrade anna.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known name nearest to `name`, or "" if no name is near."""
    return "".join(f"Did you mean '{each}'?" for each in get_close_matches(name, list(known), n=1))


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name. It suggests the nearest known name, or lists the choices."""
    choices = sorted(known)
    listing = f"Choose from: {', '.join(choices)}." if choices else ""
    return InputError(f"Unknown {kind} '{name}'.", did_you_mean(name, choices) or listing)
