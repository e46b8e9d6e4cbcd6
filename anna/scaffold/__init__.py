"""Writes a new plugin package from `template/`. plugins_contrib/anna-example is an example of the output."""

import re
import secrets
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from string import Template

from anna.core.configuration.config_file import OWN_KEYS
from anna.core.errors import InputError
from anna.core.registry import Registry
from anna.core.system.files import move

_TEMPLATE = Path(__file__).parent / "template"
_LONGEST_NAME = 40


@dataclass(frozen=True)
class NewPlugin:
    name: str  # of the plugin, its scene and its command

    @classmethod
    def called(cls, typed: str) -> "NewPlugin":
        """Make a `NewPlugin` from a user's text. `My_Game`, `my-game` and `anna-my-game` give `my-game`."""
        name = re.sub(r"[-_. ]+", "-", typed.strip().lower()).removeprefix("anna-")
        if not re.fullmatch(r"[a-z](-?[a-z0-9])*", name) or len(name) > _LONGEST_NAME or "/" in typed:
            raise InputError(
                f"'{typed}' cannot name a plugin.",
                f"Use up to {_LONGEST_NAME} ASCII letters, digits and hyphens, a letter first: my-game. "
                "--out chooses the folder.",
            )
        return cls(name)

    @property
    def distribution(self) -> str:
        return f"anna-{self.name}"

    @property
    def package(self) -> str:
        """The Python package's name. Its prefix avoids clashes with Python's keywords and modules."""
        return self.distribution.replace("-", "_")

    def files(self) -> dict[Path, str]:
        files = {}
        for source in sorted(_TEMPLATE.rglob("*.in")):
            path = str(source.relative_to(_TEMPLATE).with_suffix("")).replace("PACKAGE", self.package)
            text = Template(source.read_text(encoding="utf-8"))
            files[Path(path)] = text.substitute(name=self.name, package=self.package)
        return files

    def check_is_free(self, registry: Registry) -> None:
        """Raise `InputError` if the name is taken by anna, or by a plugin, a command or a setting."""
        name = self.name
        clashes = {
            "anna itself": name in ("anna", "rl"),  # pip would replace anna-rl
            "a plugin": name in {*registry.origins, *registry.failures, *registry.disabled},
            "a command": name in registry.commands,
            "a scene or an algorithm": name in registry.scenes or {name, f"{name}-q"} & registry.sections,
            "a profile": f"{name}-long" in registry.profiles,
            "a setting": name in {*registry.run_settings.model_fields, *OWN_KEYS},
            f"the installed module {self.package}": find_spec(self.package),
        }
        if owner := next((owner for owner, clashing in clashes.items() if clashing), None):
            raise InputError(f"The name '{name}' is taken by {owner}.", f"Choose another, such as my-{name}.")

    def write(self, folder: Path) -> None:
        """Write the package into a folder that is absent or empty. A failure leaves nothing behind."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} exists already, and is not an empty folder.",
                "Choose another name, or another --out.",
            )
        existed = folder.exists()
        draft = (folder if existed else folder.parent) / f".{self.distribution}.{secrets.token_hex(4)}.tmp"
        try:
            for path, text in self.files().items():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_text(text, encoding="utf-8")
            if existed:  # keep the folder itself, which may be a shell's working directory
                for entry in list(draft.iterdir()):
                    move(entry, folder / entry.name)
            else:
                move(draft, folder)
        except OSError as error:
            raise InputError(f"Cannot write {folder}: {error.strerror}.", "Choose another --out.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
