"""Finding which of a project's files need importing, without starting the editor."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from anna.core.system.files import atomic_write
from anna.godot.project import PROJECT_FILE, UID, Project
from anna.godot.projects.scene_text import CLASS_NAME, read_text

FAILURE_MARK = re.compile(r"^valid=false\s*$", re.MULTILINE)  # in the `.import` of a failed import

_ASSETS = {
    *(".png", ".jpg", ".jpeg", ".webp", ".svg", ".bmp", ".tga", ".exr", ".hdr"),
    *(".glb", ".gltf", ".dae", ".obj", ".fbx", ".escn", ".wav", ".ogg", ".mp3"),
}
_GODOT_4_ASSETS = {".blend", ".ttf", ".otf", ".woff", ".woff2"}  # Godot 3 reads fonts as they are
_DESTINATIONS = re.compile(r"^dest_files=(.*)$", re.MULTILINE)
_QUOTED = re.compile(r'"([^"]+)"')


def sidecar(file: Path) -> Path:
    return file.with_name(f"{file.name}.import")


def sidecar_text(file: Path) -> str:
    return read_text(sidecar(file))


def was_rejected(file: Path) -> bool:
    return bool(FAILURE_MARK.search(sidecar_text(file)))


def mark_outdated(project: Project, file: Path) -> None:
    """Mark an asset as not imported, so that the editor does not trust an old copy after a failure."""
    record = _record(project, file)
    if record.exists():
        with atomic_write(record) as stream:
            stream.write(b'source_md5=""\n')
        os.utime(record, (0, 0))


def unimported_assets(project: Project) -> list[Path]:
    return unimported(project, (file for file in project.files() if _is_asset(project, file)))


def unimported(project: Project, files: Iterable[Path]) -> list[Path]:
    """The `files` that were never imported, or have changed since they were."""
    outside_cache = (file for file in files if project.import_cache not in file.parents)
    return sorted(file for file in outside_cache if _waits(project, file))


def lacks_imported_copy(project: Project, file: Path) -> bool:
    """Whether the asset's `.import` file records a failure, or names an imported file that is missing."""
    listed = _DESTINATIONS.search(sidecar_text(file))
    copies = map(project.file, _QUOTED.findall(listed[1] if listed else ""))
    return was_rejected(file) or not all(copy.exists() for copy in copies)


def unregistered_classes(project: Project, files: Iterable[Path]) -> list[str]:
    """Return each `class_name` in `files` that the editor has not yet registered as a global class."""
    names = [name for file in files if file.suffix == ".gd" for name in CLASS_NAME.findall(_code(file))]
    register = PROJECT_FILE if project.major == 3 else ".godot/global_script_class_cache.cfg"
    registered = read_text(project.root / register) if names else ""
    return sorted(name for name in names if f'"{name}"' not in registered)


def _is_asset(project: Project, file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in _ASSETS or (project.major == 4 and suffix in _GODOT_4_ASSETS) or sidecar(file).exists()


def _waits(project: Project, file: Path) -> bool:
    if sidecar(file).exists():
        return lacks_imported_copy(project, file) or _changed_since_import(project, file)
    if project.major == 3 or _is_asset(project, file):
        return _is_asset(project, file)
    if file.suffix == ".gdextension":
        return project.res_path(file) not in read_text(project.import_cache / "extension_list.cfg")
    if file.suffix == ".gd" or file.name == PROJECT_FILE:  # unlike a scene, these give no path with a uid
        needs_uids = UID.search(read_text(file)) and not (project.import_cache / "uid_cache.bin").exists()
        return bool(needs_uids or unregistered_classes(project, [file]))
    return False


def _record(project: Project, file: Path) -> Path:
    folder = project.import_cache if project.major == 3 else project.import_cache / "imported"
    return folder / f"{file.name}-{_md5(os.fsencode(project.res_path(file)))}.md5"


def _changed_since_import(project: Project, file: Path) -> bool:
    record = _record(project, file)
    if not record.exists() or record.stat().st_mtime_ns > file.stat().st_mtime_ns:
        return False
    return f'source_md5="{_md5(file.read_bytes())}"' not in read_text(record)


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def _code(script: Path) -> str:
    return re.sub(r"#.*", "", read_text(script))
