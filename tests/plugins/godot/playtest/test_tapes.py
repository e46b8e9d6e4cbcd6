"""The files of tapes and baselines: what is written is read back, and what is damaged is refused."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna import InputError
from anna.godot.tapes import tape as tape_module
from anna.godot.tapes.tape import Step, Stick, Tape, merged
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.gate import baseline as baseline_module
from anna.plugins.godot.playtest.gate.baseline import Baseline
from anna.plugins.godot.playtest.gate.record import Accepted, LevelRecord

TAPE = Tape(
    scene="res://level.tscn",
    view="side",
    pixels=32,
    tick_rate=60,
    stick=Stick(left="move_left", right="move_right"),
    reaches=("Coin",),
    steps=(Step(8, (1, 0), ("jump",), (4.5, -3)),),
)
HOLE = Accepted(kind="hole", position=(0, 0))
BASELINE = Baseline({TAPE.scene: LevelRecord(view=View("side", 32), tapes=(TAPE,), accepted=(HOLE,))})

_words = st.lists(st.text(), max_size=3).map(tuple)
_numbers = st.floats(-1e6, 1e6)
_tilts = st.floats(-1, 1)
_places = st.tuples(_numbers, _numbers, _numbers)
_steps = st.builds(Step, st.integers(1, 99), st.tuples(_tilts, _tilts), _words, _places | st.just(()))
_scenes = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).map("res://".__add__)
_tapes = st.builds(
    Tape,
    scene=_scenes,
    tick_rate=st.integers(1, 240),
    stick=st.builds(Stick, left=st.text(), analog=st.booleans()),
    steady=st.booleans(),
    reaches=_words,
    shows=st.text(),
    steps=st.lists(_steps, max_size=4).map(tuple),
)
_accepted = st.builds(Accepted, kind=st.just("trap"), name=st.text(), position=_places, detail=st.text())
_records = st.builds(
    LevelRecord,
    tapes=st.lists(_tapes, max_size=2).map(tuple),
    accepted=st.lists(_accepted, max_size=2).map(tuple),
    others=_words,
)


@given(_tapes)
def test_a_tape_is_read_as_it_was_written(tape):
    Path("a.tape").write_bytes(tape.text().encode())
    assert Tape.load(Path("a.tape")) == tape


@given(st.builds(Baseline, st.dictionaries(_scenes | st.just("maze"), _records, max_size=2), st.text()))
def test_a_baseline_is_read_as_it_was_written(baseline):
    Path("a.toml").write_bytes(baseline.text().encode())
    assert Baseline.load(Path("a.toml")) == baseline


@given(st.lists(st.builds(Step, st.integers(1, 9), st.sampled_from([(0, 0), (1, 0)]), st.just(()))))
def test_merging_steps_keeps_the_input_of_every_tick(steps):
    def ticks(steps):
        return [step.stick for step in steps for _ in range(step.ticks)]

    assert ticks(merged(steps, 12)) == ticks(steps)
    assert all(step.ticks <= 12 for step in merged(steps, 12))


@pytest.mark.parametrize("sound", [TAPE, BASELINE])
def test_windows_line_ends_and_a_byte_order_mark_change_nothing(sound):
    Path("file").write_text(sound.text(), "utf-8-sig", newline="\r\n")
    assert type(sound).load(Path("file")) == sound


@pytest.mark.parametrize(
    ("sound", "old", "new", "complaint"),
    [
        (TAPE, "version = 1", "version = 2", "from a newer anna"),
        (TAPE, "[8, ", "[0, ", "steps.0"),
        (TAPE, "[8, ", "[99999999, ", "over 4 hours"),
        (TAPE, "4.5", "nan", "finite"),
        (TAPE, "4.5", "4.5, 1", "too many or too few"),
        (TAPE, "steps = [", "steps = ", "is not a tape, or is damaged"),
        (BASELINE, 'baseline"\nversion = 1', 'baseline"\nversion = 2\nnew = 1', "from a newer anna"),
        (BASELINE, "tapes]]\nversion = 1", "tapes]]\nversion = 2", "Upgrade anna"),
        (BASELINE, "format = ", "name = ", "is not a playtest baseline"),
        (BASELINE, "[8, ", "[0, ", "Tape 1 of res://level.tscn in file"),
        (BASELINE, "position = [0, 0]", "position = [0]", "accepted.0.position"),
        (BASELINE, '"res://level.tscn"]', '"/level.tscn"]', "is damaged"),
        (BASELINE, "accepted = [", "<<<<<<< HEAD\n=======\n>>>>>>> main\naccepted = [", "merge conflict"),
        (BASELINE, "steps = [", "steps = ", "Restore it"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(sound, old, new, complaint):
    Path("file").write_text(sound.text().replace(old, new))
    with pytest.raises(InputError, match=re.escape(complaint)):
        type(sound).load(Path("file"))


@pytest.mark.parametrize(("kind", "module"), [(Tape, tape_module), (Baseline, baseline_module)])
def test_a_huge_file_is_refused(kind, module):
    with Path("file").open("wb") as file:
        file.truncate(module.MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"larger than \d+ MB"):
        kind.load(Path("file"))


def test_no_baseline_is_written_that_could_not_be_read(monkeypatch):
    monkeypatch.setattr(baseline_module, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="would be larger"):
        BASELINE.save(Path("file"))
    assert not Path("file").exists()
