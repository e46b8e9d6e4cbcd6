"""`anna go label`."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import anna
from anna.console.options import command
from anna.console.terminal import Terminal, plain_table
from anna.toolkit.machine import try_lock, usable_cores
from anna_go.labelling.installation import DEFAULT_NETWORK, find_katago
from anna_go.labelling.labeller import Labeller
from anna_go.labelling.labels import LABELS_FILE
from anna_go.labelling.reports import BLUNDERS_FILE, PAIRS_FILE, Summary, write_reports
from anna_go.labelling.sources import files_in, games_in
from anna_go.text import one_line

_SHOWN_BLUNDERS = 5
_BLUNDER_FIELDS = {"source", "game_id", "turn", "side", "played", "best", "points_lost"}


@command()
def label(
    terminal: Terminal,
    sources: Annotated[
        list[Path], typer.Argument(metavar="GAMES...", help="Logs, SGF files, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output folder.")] = Path("labels"),
    visits: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="Search visits a position; 1 for no search.")
    ] = 64,
    network: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A file, b6 or b10.", show_default=f"KATAGO_NETWORK, or {DEFAULT_NETWORK}"
        ),
    ] = None,
    katago: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="KataGo's path.", show_default="KATAGO_BIN, or on PATH"),
    ] = None,
    cpu_threads: Annotated[
        int | None, typer.Option(min=1, max=256, metavar="N", help="Cores to use.", show_default="all")
    ] = None,
    blunders: Annotated[int, typer.Option(min=0, metavar="N", help="Blunders to list.")] = 20,
) -> None:
    """Label games with KataGo. Run it again to go on, or to add the games that are new."""
    files, installation = files_in(sources), find_katago(katago, network)
    with try_lock(f"go labels {out.resolve()}") as is_free:
        if not is_free:
            raise anna.InputError(
                f"Another `anna go label` is writing to {out}.", "Wait, or choose another --out."
            )
        try:
            out.mkdir(parents=True, exist_ok=True)
            labeller = Labeller(
                out / LABELS_FILE, installation, visits=visits, threads=cpu_threads or usable_cores()
            )
            _label(terminal, labeller, files)
            summary = write_reports(out, blunders)
        except OSError as error:
            raise anna.InputError(
                f"Cannot write to {out}: {error.strerror}.", "Choose another --out."
            ) from error
    _report(terminal, summary, out)


def _label(terminal: Terminal, labeller: Labeller, files: list[Path]) -> None:
    try:
        labeller.label(chain.from_iterable(map(games_in, files)))
    except KeyboardInterrupt:
        raise anna.InterruptError(
            "Interrupted.", "Finished games are kept: run the same command to go on."
        ) from None
    finally:
        skipped = list(map(asdict, labeller.skipped))
        terminal.report = {"labelled": labeller.labelled, "known": labeller.known, "skipped": skipped}
    if not labeller.labelled + labeller.known:
        raise anna.InputError("There is no game to label.", "Give logs of `anna go harden`, or SGF files.")
    terminal.say(
        f"Games: {labeller.labelled:,} labelled, {labeller.known:,} known already, {len(skipped):,} skipped."
    )


def _report(terminal: Terminal, summary: Summary, out: Path) -> None:
    lost, agreement = (
        each / summary.moves if summary.moves else None for each in (summary.points_lost, summary.agreed)
    )
    files = {"labels": out / LABELS_FILE, "pairs": out / PAIRS_FILE, "blunders": out / BLUNDERS_FILE}
    terminal.report |= {
        "labels": summary.labels,
        "points_lost": lost,
        "agreement": agreement,
        "blunders": [each.model_dump(include=_BLUNDER_FIELDS) for each in summary.blunders],
        "files": files,
    }
    quality = (
        f" The mean move loses {lost:.2f} points, and {agreement:.0%} are KataGo's best."
        if summary.moves
        else ""
    )
    terminal.say(f"Labels in all: {summary.labels:,}.{quality}")
    if summary.blunders:
        table = plain_table("points lost", "played", "best", "move", "game", "in")
        for each in summary.blunders[:_SHOWN_BLUNDERS]:
            moves = (f"{each.side} {each.played}", each.best, each.turn + 1)
            table.add_row(
                *(
                    one_line(str(cell))
                    for cell in (f"{each.points_lost:.1f}", *moves, each.game_id, each.source)
                )
            )
        terminal.show(table)
    terminal.say(f"Wrote {', '.join(map(str, files.values()))}.")
