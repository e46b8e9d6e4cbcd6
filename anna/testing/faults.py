"""Turns an exception from a plugin into a `Finding`, the result of a failed check."""

import sysconfig
import traceback
from pathlib import Path

from anna.core.errors import AnnaError
from anna.core.specs import Finding

_ANNA = Path(__file__).parent.parent
_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")]


class BreachError(AnnaError):
    """Raised by a check when a plugin breaks a contract."""


def fault(subject: str, error: BaseException) -> Finding:
    if isinstance(error, AnnaError):
        return Finding(subject, "problem", f"{error.cause}\n{error.output}".strip(), error.mend)
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if not _is_in(each.filename, _ANNA, *_LIBRARIES)]
    frame = (own or frames)[-1]
    return Finding(
        subject, "problem", f"{type(error).__name__}: {error}", f"See {frame.filename}:{frame.lineno}."
    )


def _is_in(file: str, *folders: Path) -> bool:
    return file.startswith("<") or any(map(Path(file).is_relative_to, folders))
