"""Renders the page of a sweep (a search for better settings), whether finished, stopped or still running."""

from collections import Counter

from anna.reports import sweep_charts
from anna.reports.page import VARIABLE, template
from anna.sweeps.folder import SweepFolder
from anna.sweeps.record import SweepRecord, Training
from anna.sweeps.search.space import as_text
from anna.sweeps.search.verdict import Comparison


def render_sweep(folder: SweepFolder) -> str:
    record = folder.read()
    unfinished = "running" if record.status == "running" and folder.is_in_use else "interrupted"

    def status_of(each: SweepRecord | Training) -> str:
        return unfinished if each.status == "running" else each.status

    comparison = Comparison.of(record)
    rest = [each for each in record.trials if each.status != "done"]
    search = {}
    if record.ranking:
        search["The search, and its best so far"] = sweep_charts.search_chart(record)
        search["Each trial as it trained"] = sweep_charts.looks_chart(record)
    return template("sweep.html").render(
        title=f"Sweep of {record.algo} on {record.scene}",
        name=folder.path.resolve().name,
        record=record,
        comparison=comparison,
        status_of=status_of,
        counts=Counter(map(status_of, record.trials)),
        ranked=[*record.ranking, *rest],
        seeds_chart=sweep_charts.seeds_chart(comparison) if comparison.groups else None,
        search_charts=search,
        setting_charts={key: sweep_charts.setting_chart(record, key) for key in record.space if search},
        settings={
            key: "(set)" if VARIABLE.match(key) else as_text(value)
            for key, value in record.job.settings.items()
        },
        colours=sweep_charts.COLOURS,
        kind_of=sweep_charts.kind_of,
        as_text=as_text,
    )
