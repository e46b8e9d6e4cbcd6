"""Writing the winning settings as a file for `--profile`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from anna.core.configuration.config_file import VERSION
from anna.core.registry import installed_plugins
from anna.core.sections import flatten
from anna.sweeps.record import SweepRecord, Training

_LEFT_OUT = ("seed", "episodes", "device", "niceness")  # these belong to the sweep or the machine
_FOR_COMPARING = ("from_scratch", "until_plateau")  # a sweep turns these off, so that its trials compare


def profile_text(record: SweepRecord, winner: Training, verdict: str) -> str:
    varied = flatten(winner.varied)
    left_out = {*_LEFT_OUT, *installed_plugins().setting_keys("programs")}
    shared = {
        key: value
        for key, value in record.job.settings.items()
        if key.partition(".")[0] not in left_out
        and not (key in _FOR_COMPARING and value is False)
        and not any(f"{key}.".startswith(f"{own}.") for own in winner.varied)
    }
    stages: dict[str, Any] = {"stages": []} if record.job.command == "curriculum" else {}  # drop anna.toml's
    lines = [
        f"# {' '.join(verdict.split())}",
        f"version = {VERSION}",
        f"\n# What {winner.name} varied.",
        *_lines(varied),
        "\n# What all trials shared.",
        *_lines(stages | shared),
    ]
    return "\n".join(lines) + "\n"


def _lines(settings: Mapping[str, Any]) -> list[str]:
    return [
        f"# {_key(key)} is unset, which TOML cannot say: add --set for it."
        if value is None
        else f"{_key(key)} = {_toml(value)}"
        for key, value in settings.items()
    ]


def _key(key: str) -> str:
    is_bare = re.fullmatch(r"[\w-]+(\.[\w-]+)*", key, re.ASCII) and not key.startswith("stages.")
    return key if is_bare else _toml(key)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
