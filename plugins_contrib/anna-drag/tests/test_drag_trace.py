import contextlib
import csv
import io
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anna
from anna_drag.trace import read_trace

START = datetime(2024, 3, 1, 22)
PANDAS = [[0.5, 1, 0], [0, 0, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]]
CLOCKS = {
    "iso": lambda time, _: time.isoformat() + "+01:00",
    "german": lambda time, _: f"{time:%d.%m.%Y %H:%M}",
    "american": lambda time, _: f"{time:%m/%d/%Y %I:%M:%S %p}",
    "clock": lambda time, _: f"{time:%H:%M}",
    "serial": lambda time, _: f"{(time - datetime(1899, 12, 30)) / timedelta(1):.6f}",
    "unix": lambda time, _: f"{(time - datetime(1970, 1, 1)).total_seconds():.0f}",
    "counter": lambda _, slot: str(slot),
}


def read(text, capacity=1, encoding="utf-8"):
    Path("t.csv").write_bytes(text.encode(encoding))
    return read_trace(Path("t.csv"), capacity)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 99),
    cells=st.integers(1, 5),
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    unit=st.sampled_from(["", "%", "\xa0%"]),
    clock=st.sampled_from([None, *CLOCKS]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    extras=st.sets(st.sampled_from(["title", "header", "empty rows", "margin", "total", "quotes"])),
)
def test_a_trace_is_read_however_it_was_saved(
    seed, cells, delimiter, mark, unit, clock, encoding, line_end, extras
):
    rates = np.random.default_rng(seed).integers(0, 1001, (12, cells)) / 1000
    rows = [
        [(f"{100 * each:.1f}" if unit else f"{each:g}").replace(".", mark) + unit for each in row]
        for row in rates
    ]
    for slot, row in enumerate(rows if clock else ()):
        row.insert(0, CLOCKS[clock](START + slot * timedelta(minutes=15), slot))
    width = len(rows[0])
    if "total" in extras and clock:
        rows.append(["Total", *["7"] * cells])
    if "header" in extras:
        rows.insert(0, [*["Wann"] * bool(clock), *(f"Süd {cell}" for cell in range(cells))])
    if "title" in extras:
        rows.insert(0, ["Traffic, week 9; north", *[""] * (width - 1)])
    if "empty rows" in extras:
        rows = [[], *rows[:1], [""] * width, *rows[1:6], [], *rows[6:], [""] * width]
    if "margin" in extras:
        rows = [["", *row, ""] for row in rows]
    file, quoting = io.StringIO(), csv.QUOTE_ALL if "quotes" in extras else csv.QUOTE_MINIMAL
    csv.writer(file, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(rows)
    trace = read(file.getvalue(), encoding=encoding)
    np.testing.assert_allclose(trace.rates, rates)
    assert trace.slots_per_day == (None if clock in (None, "counter") else 96)


@given(
    row=st.integers(0, 7),
    column=st.integers(0, 2),
    bad=st.sampled_from(["", "n/a", "#DIV/0!", "-", "high", "-0,1", "1,5", "0,1,2", "nan", "1e999", "101%"]),
    header=st.booleans(),
    clock=st.booleans(),
)
def test_a_bad_field_is_named_by_row_and_column(row, column, bad, header, clock):
    rows = [[f"0,{(7 * slot + cell) % 10}" for cell in range(3)] for slot in range(8)]
    rows[row][column] = bad
    lines = [f"{slot}:00;" * clock + ";".join(each) for slot, each in enumerate(rows)]
    with pytest.raises(anna.InputError, match=f"row {3 + header + row}, column {'ABCD'[clock + column]}"):
        read("\n".join(["Title", "", *["time;" * clock + "a;b;c"] * header, *lines]))


@settings(max_examples=150)
@given(st.text('019.,;:\n\t "%e-#aé\x00', max_size=60))
def test_any_text_gives_rates_or_a_message(text):
    with contextlib.suppress(anna.InputError):
        rates = read(text).rates
        assert rates.size
        assert ((rates >= 0) & (rates <= 1)).all()


@pytest.mark.parametrize(
    ("text", "capacity", "rates"),
    [
        ("sep=;\na;b\n0,5;1,000\n", 1, [[0.5, 1]]),
        ("# a test\n0.5 0.25\n0 1e-1\n", 1, [[0.5, 0.25], [0, 0.1]]),
        ("slot,a (%),b (%)\n0,50,0.5\n", 1, [[0.5, 0.005]]),
        ("time,a,b\n,%,%\n0:00,50,1\n", 1, [[0.5, 0.01]]),
        ("time,a,b\n-,-,-\n0:00,0.5,1\n", 1, [[0.5, 1]]),
        ("time,101,205\n0:00,0.5,1\n", 1, [[0.5, 1]]),
        (",0,1,2\n0,0.5,1,0\n1,0,0,0\n2,0,1,1\n3,1,0,0\n4,0,0,1\n", 1, PANDAS),
        ("a,b,c,Total,Notes\n0.1,0.2,0.3,0.6,fine\n0,0,0,0,\nSource: us\n", 1, [[0.1, 0.2, 0.3], [0, 0, 0]]),
        ("Wann,101,205\n0:00,500,100\n", 1000, [[0.5, 0.1]]),
        ("a,b\n2,3\n5,1\n", 10, [[0.2, 0.3], [0.5, 0.1]]),
        ("Time Square,N,S\n0.1,0.2,0.3\n", 1, [[0.1, 0.2, 0.3]]),
        ("time,a\n1:00,0.3\n0:30,0.2\n0:00,0.1\n", 1, [[0.1], [0.2], [0.3]]),
        ("a;b\n1.000;500,5\n1 500;1.000,5\n", 2000, [[0.5, 0.25025], [0.75, 0.50025]]),
    ],
)
def test_further_layouts(text, capacity, rates):
    np.testing.assert_allclose(read(text, capacity).rates, rates)


@pytest.mark.parametrize(
    ("text", "capacity", "message"),
    [
        ("a;b\n1,234;5\n", 2000, r"row 2, column A \(a\): 1,234 may have"),
        ("a,b\n55,20\n", 1, "capacity=100"),
        ("a,b\n0.1,0.2\n0.1\n0.3,0.4\n", 1, "row 3, column B"),
        ("a,b\n0.1,0.2\n0.1,0.2,0.3\n0.3,0.4\n", 1, "row 2, column C"),
        ("time,cell,load\n0:00,A,0.1\n0:00,B,0.2\n0:30,A,0.3\n0:30,B,0.1\n", 1, "row 3, column A.*one slot"),
        ("a,b\n", 1, "no rows of numbers"),
        ("PK\x03\x04", 1, "workbook"),
    ],
)
def test_what_is_unclear_is_refused(text, capacity, message):
    with pytest.raises(anna.InputError, match=message):
        read(text, capacity)


def test_whatever_is_passed_over_is_told():
    lines = [f"{hour}:00,0.{7 * hour % 10}" for hour in range(12) if hour != 5]
    assert read("\n".join(["time,a", *lines, "Mean,0.4"])).remarks == (
        "Passed over row 13, which is no slot.",
        "Passed over column A (time) as the time.",
        "The time jumps at 1 of its rows, first at row 7. No gap is filled.",
    )


def test_a_cell_may_have_a_name_that_also_means_time():
    rates = np.random.default_rng(0).random((48, 3)).round(3)
    rows = [f"{30 * (slot % 2)},{a},{b},{c}" for slot, (a, b, c) in enumerate(rates)]
    assert np.array_equal(read("\n".join(["minute,G,H,T", *rows])).rates, rates)
