"""The output folder of a playtest. A game's own files in it, such as floor_1.png, are never overwritten."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anna import InputError
from anna.godot.tapes.tape import SUFFIX
from anna.nav.pictures import DRAWN_BY
from anna.toolkit.machine import try_lock

USUAL_HOME = "agents/playtests"
FINDINGS_FILE = "findings.json"
OVERLAY_FILE = "overlay.json"
PROPOSAL_FILE = "proposed-baseline.toml"
REPORT_FILE = "report.html"
REPORT_MARK = "anna playtest report"  # within the first 200 bytes
TAPES = "tapes"

_HEAT_MAP = re.compile(r"floor_[1-9]\d*\.png")


def heat_map_path(folder: Path, floor: int) -> Path:
    return folder / f"floor_{floor + 1}.png"


def heat_maps_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _HEAT_MAP.fullmatch(path.name))


def tapes_in(folder: Path) -> list[Path]:
    return sorted((folder / TAPES).glob(f"*{SUFFIX}"))


@contextmanager
def own_folder(folder: Path) -> Iterator[Path]:
    """Create and lock the output folder. Raise if a result would overwrite a file no playtest wrote."""
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True)
            (folder / ".gdignore").touch()  # or Godot would import the pictures
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder}: {error.strerror}.", "Choose another --out."
        ) from error
    with try_lock(f"playtest {folder.resolve()}") as is_free:
        if not is_free:
            raise InputError(f"Another playtest is writing to {folder}.", "Wait, or choose another --out.")
        marks = dict.fromkeys(heat_maps_in(folder), re.escape(DRAWN_BY))
        marks[folder / FINDINGS_FILE] = r'"version": \d+,\s+"scene"'
        marks[folder / OVERLAY_FILE] = r'"version":\d+,"scene"'
        marks[folder / PROPOSAL_FILE] = "anna playtest --baseline"
        marks[folder / REPORT_FILE] = REPORT_MARK
        marks |= dict.fromkeys(tapes_in(folder), r"^version = \d+\s")
        for path, mark in marks.items():
            if path.exists() and not _opens_with(path, mark):
                raise InputError(
                    f"{path} is in the way, and is not from an earlier playtest.",
                    "Move it away, or choose another --out.",
                )
        yield folder


def _opens_with(path: Path, mark: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(mark.encode(), file.read(200)))
