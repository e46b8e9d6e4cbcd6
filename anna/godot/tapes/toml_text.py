"""Reading and writing the TOML of tapes and baselines, with one item on each line for the sake of diffs."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli

from anna.core.errors import InputError


def read_toml(path: Path, what: str, most_bytes: int) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise InputError(f"{path} is larger than {most_bytes >> 20} MB, so it is no {what}.")
        return tomli.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"The {what} {path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a {what}, or is damaged: {error}.") from error


def toml_list(key: str, items: Iterable[object]) -> list[str]:
    return [f"{key} = [", *(f"  {toml_value(item)}," for item in items), "]"]


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {toml_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
