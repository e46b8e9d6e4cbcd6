"""What a wheel holds. `make release-check` goes further, and installs it."""

import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    """The build leaves out whatever .gitignore names, and `agents/` is one such."""
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if name.startswith("anna/")}
    files = (path.relative_to(CHECKOUT) for path in (CHECKOUT / "anna").rglob("*") if path.is_file())
    assert held == {path.as_posix() for path in files if "__pycache__" not in path.parts}
