"""Finding KataGo and a network for it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import anna
from anna_go.child import find_engine

DEFAULT_NETWORK = "b6"
_SMALL_NETWORKS = {"b6": "g170-b6c96-*.bin.gz", "b10": "g170e-b10c128-*.bin.gz"}
_BESIDE_CONDAS_PROGRAM = "etc/conda/test-files/katago/*/cpp/tests/models"


@dataclass(frozen=True)
class Installation:
    program: str
    network: Path

    @property
    def network_name(self) -> str:
        return self.network.name.removesuffix(".gz").removesuffix(".bin").removesuffix(".txt")


def find_katago(program: str | None = None, network: str | None = None) -> Installation:
    """Find KataGo's program and a network for it. `network` is a file, `b6` or `b10`."""
    found = _program(program)
    return Installation(
        found, _network(network or os.environ.get("KATAGO_NETWORK") or DEFAULT_NETWORK, found)
    )


def _program(given: str | None) -> str:
    try:
        return find_engine("katago", given)
    except anna.InputError:
        installed = anna.cache_dir() / "engines" / "katago" / "bin" / "katago"  # by `make engines`
        if given or os.environ.get("KATAGO_BIN") or not installed.is_file():
            raise
        return str(installed)


def _network(name: str, program: str) -> Path:
    if name in _SMALL_NETWORKS:
        found = (
            Path(program).resolve().parent.parent.glob(f"{_BESIDE_CONDAS_PROGRAM}/{_SMALL_NETWORKS[name]}")
        )
        if path := next(found, None):
            return path
        cause = f"The network {name} is not installed with {program}."
    elif (path := Path(name).expanduser()).is_file():
        return path.absolute()
    else:
        cause = f"There is no network file {name}."
    raise anna.InputError(
        cause,
        "conda-forge's package katago brings b6 and b10. Or download a network from katagotraining.org, "
        "and name its file in KATAGO_NETWORK.",
    )


def check_engines(_: anna.RunSettings) -> Iterator[anna.Finding]:
    """Check KataGo and GNU Go for `anna doctor`. Only Go needs them, so a missing engine is just a note."""
    try:
        katago = find_katago()
        yield anna.Finding("KataGo", "ok", f"{katago.program}, with {katago.network_name}")
    except anna.InputError as error:
        yield anna.Finding("KataGo", "note", f"{error.cause} Go's labels and training need it.", error.mend)
    try:
        yield anna.Finding("GNU Go", "ok", find_engine("gnugo"))
    except anna.InputError as error:
        yield anna.Finding("GNU Go", "note", f"{error.cause} It is an opponent at Go.", error.mend)
