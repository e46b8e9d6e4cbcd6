"""The public API is what `api.txt` lists. After an addition: RENEW_API=1 pytest tests/api"""

import os
import re
from pathlib import Path

import pytest

from tests.api.listing import MODULES, REQUIRED, python_names, registered_names

CHECKOUT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("api.txt")
HEADER = f"# Written by test_api.py. N: is a parameter's place, and {REQUIRED} marks what must be given."
JSON_COMMANDS = [
    "train --scene cues --model-out model.zip --run-dir run",
    "eval --model model.zip --episodes 2",
    "curriculum --stage cues:8",
    "harness --stage cues:8 --rounds 1 --eval-episodes 2",
    "probe --scene cues --seconds 0.01",
    "smoke --scene cues",
    "config --scene cues",
    "plugins",
]


def differences(then, now):
    """What would break those who use `then`, and what is merely new."""
    broken = [f"{name} is gone" for name in then.keys() - now.keys()]
    added = [f"{name} is new" for name in now.keys() - then.keys()]
    for name in then.keys() & now.keys():
        old, new = set(then[name]), set(now[name])
        broken += [f"{name} lost {word}" for word in old - new if word.removesuffix(REQUIRED) not in new]
        for word in new - old:
            (broken if word.endswith(REQUIRED) else added).append(f"{name} gained {word}")
    return sorted(broken), sorted(added)


def test_the_public_api_is_as_listed(toy_cli):
    now = dict([*python_names(), *registered_names()])
    for line in JSON_COMMANDS:
        now[f"json anna {line.split()[0]}"] = sorted(toy_cli(line, "--json").json)
    if os.environ.get("RENEW_API"):
        lines = (" ".join([f"{name} =", *words]) for name, words in sorted(now.items()))
        STORED.write_text("\n".join([HEADER, *lines, ""]))
    listed = (line.partition(" =") for line in STORED.read_text().splitlines()[1:])
    broken, added = differences({name: words.split() for name, _, words in listed}, now)
    assert not broken, "\n".join(["These changes break anna's users:", *broken])
    assert not added, "\n".join(["To promise these, run `RENEW_API=1 pytest tests/api`:", *added])


@pytest.mark.parametrize(
    ("words", "breaks"),
    [
        ("1:a! b c", False),
        ("1:a b", False),
        ("1:a!", True),
        ("1:a! b!", True),
        ("1:a! b c!", True),
        ("a! b", True),
    ],
)
def test_a_break_is_told_from_an_addition(words, breaks):
    broken, added = differences({"f": ["1:a!", "b"]}, {"f": words.split()})
    assert bool(broken) == breaks
    assert broken or added


def test_the_contributed_packages_import_only_listed_modules():
    sources = [
        path for path in CHECKOUT.glob("plugins_contrib/**/anna_*/**/*.py") if "build" not in path.parts
    ]
    text = "".join(path.read_text("utf-8") for path in sources)
    imports = re.findall(r"^\s*from (anna(?:\.[\w.]+)?) import (\w+)", text, re.MULTILINE)
    assert imports
    assert [each for each in imports if not {each[0], ".".join(each)} & {*MODULES}] == []
