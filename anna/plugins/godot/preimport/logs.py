"""Writes the logs of the C# build, the import and the resource check to `reports/` in the working folder."""

import logging
from contextlib import suppress
from pathlib import Path

from anna import atomic_write

log = logging.getLogger(__name__)

REPORTS = Path("reports")
BUILD_LOG = REPORTS / "csharp_build.log"
IMPORT_LOG = REPORTS / "import_resources_train.log"
SMOKE_LOG = REPORTS / "resource_smoke_train.log"
RETRY_LOG = REPORTS / "resource_smoke_train_retry.log"


def write_log(path: Path, text: str) -> None:
    try:
        with suppress(FileExistsError):  # add no .gdignore to a folder that the user made
            REPORTS.mkdir()
            (REPORTS / ".gdignore").touch()
        with atomic_write(path) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        log.warning("%s could not be written: %s.", path, error.strerror)
