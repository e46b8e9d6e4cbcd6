"""The shadow: a temporary copy of a project to import in, so the editor cannot alter `project.godot`."""

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from anna.core.system.files import atomic_write, cache_dir
from anna.core.system.scratch import ScratchFolder
from anna.godot.importing.import_state import FAILURE_MARK, lacks_imported_copy, sidecar, sidecar_text
from anna.godot.linking import hard_link_or_copy
from anna.godot.project import PROJECT_FILE, Project

_LINKED_BYTES = 2**20  # larger files are assets, which the editor only reads
_BY_PRODUCTS = {".import", ".material", ".mesh", ".anim", ".res", ".translation"}
_NO_PART_OF_IMPORTS = {"editor", "exported", "shader_cache"}  # folders of `.godot`
_LINKED_IN_CACHE = {3: (".",), 4: ("imported", "mono")}
_FOLDERS_ABOVE = 2  # how far out of the project a .blend file may reach for its libraries and textures
_IMPORTER = re.compile(r"^importer=.*$", re.MULTILINE)


@contextmanager
def shadow_of(project: Project) -> Iterator[Project]:
    """Yield a temporary copy of the project that shares its import cache, and delete it afterwards."""
    name = hashlib.sha256(os.fsencode(project.root.resolve())).hexdigest()[:16]
    shadows, above = cache_dir() / "shadows", project.root.resolve().parts[1:][-1 - _FOLDERS_ABOVE :]
    with ScratchFolder("shadow", shadows) as place, FileLock(shadows / f"{name}.lock"):
        shadow = Project(place.joinpath(*above), project.major)
        for file in list(project.files()):
            _mirror(file, shadow.root / file.relative_to(project.root))
        _share_cache(project, shadow)
        yield shadow


def _share_cache(project: Project, shadow: Project) -> None:
    """Link the large folders of the import cache, and mirror the rest, with any that cannot be linked."""
    linked, names = [], _LINKED_IN_CACHE[project.major]
    (project.import_cache / names[0]).mkdir(parents=True, exist_ok=True)  # so a cut-off import keeps its work
    for name in names:
        folder, link = project.import_cache / name, shadow.import_cache / name
        link.parent.mkdir(exist_ok=True)
        if folder.is_dir():
            with suppress(OSError):
                link.symlink_to(folder.absolute(), target_is_directory=True)
                linked.append(folder)
    for file in _cache_files(project):
        if not any(map(file.is_relative_to, linked)):
            _mirror(file, shadow.import_cache / file.relative_to(project.import_cache))


def _cache_files(project: Project) -> Iterator[Path]:
    """The import cache without the editor's own state, such as its layout and the scenes to reopen."""
    cache = project.import_cache
    for folder, subfolders, names in os.walk(cache):
        if Path(folder) == cache:
            subfolders[:] = set(subfolders) - _NO_PART_OF_IMPORTS
        yield from filter(Path.is_file, (Path(folder, name) for name in names))
    yield from cache.glob("editor/filesystem_cache*")  # without which the editor imports everything again


def _mirror(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".import" and FAILURE_MARK.search(text := sidecar_text(file.with_suffix(""))):
        copy.write_text(FAILURE_MARK.sub("", text), encoding="utf-8")  # or the editor would not try again
        return
    if file.stat().st_size > _LINKED_BYTES and file.name != PROJECT_FILE and file.suffix != ".import":
        try:
            copy.symlink_to(file.absolute())
        except OSError:
            hard_link_or_copy(file, copy)
    else:
        shutil.copy2(file, copy)
        copy.chmod(0o644)


def link_surroundings(shadow: Project, project: Project) -> None:
    """Symlink ignored and neighbouring folders into the project's copy, as .blend files may use them."""
    above = zip(project.root.resolve().parents[:-1][:_FOLDERS_ABOVE], shadow.root.parents, strict=False)
    links = {copy / name: folder / name for folder, copy in above for name in _names_in(folder)}
    for folder, subfolders, names in os.walk(project.root):
        subfolders[:] = [name for name in subfolders if name[0] != "." and ".gdignore" not in names]
        if ".gdignore" in names:
            links[shadow.root / Path(folder).relative_to(project.root)] = Path(folder).absolute()
    for link, target in links.items():
        with suppress(OSError):  # such as for the project's own folder, which is there already
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target, target_is_directory=target.is_dir())


def _names_in(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError:
        return []


def amend_settings(shadow: Project, editor_plugins: bool) -> None:
    """Turn off the main scene, and plugins unless `editor_plugins`, in the copy's project.godot."""
    amendments = '\n[application]\nrun/main_scene=""\n'  # the editor would open it, and run its tool scripts
    if not editor_plugins:
        amendments += f"[editor_plugins]\nenabled={'Pool' if shadow.major == 3 else 'Packed'}StringArray()\n"
    with (shadow.root / PROJECT_FILE).open("a", encoding="utf-8") as file:
        file.write(amendments)


def leave_alone(asset: Path) -> None:
    """Make the editor skip an asset in the project's copy. Removing the asset would lose its uid."""
    text, count = _IMPORTER.subn('importer="keep"', sidecar_text(asset))
    sidecar(asset).write_text(text if count else '[remap]\n\nimporter="keep"\n', encoding="utf-8")


def bring_back(shadow: Project, project: Project, *, but: Iterable[Path]) -> None:
    """Copy the import's results into the project, except the `.import` files of the assets in `but`."""

    def copy_back(file: Path) -> None:
        with atomic_write(project.root / file.relative_to(shadow.root)) as target:
            target.write(file.read_bytes())

    for file in () if shadow.import_cache.is_symlink() else _cache_files(shadow):
        original = project.root / file.relative_to(shadow.root)
        if not (original.exists() and filecmp.cmp(file, original)):
            copy_back(file)
    withheld = set(map(sidecar, but))
    # Each `.import` comes last, once what it names is in place.
    for file in sorted(shadow.files(), key=lambda each: each.suffix == ".import"):
        original = project.root / file.relative_to(shadow.root)
        if original in withheld:
            continue
        if not original.exists():
            if file.suffix in _BY_PRODUCTS or sidecar(file).exists():  # such as a texture out of a model
                copy_back(file)
        elif file.suffix == ".import":  # replaced only if it names other copies than this engine makes
            stale = lacks_imported_copy(project, original.with_suffix(""))
            if stale and not lacks_imported_copy(shadow, file.with_suffix("")):
                copy_back(file)
