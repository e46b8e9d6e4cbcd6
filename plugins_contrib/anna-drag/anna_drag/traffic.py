"""Where arrival rates come from: a generator, or an operator's trace."""

import hashlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import anna
from anna_drag.settings import CellularSettings
from anna_drag.trace import read_trace

HISTORY = 4  # the slots that the agent looks back on
_HALF_HOURS = 48
_CELLS = 10
_NOISE_MEMORY = 0.95


class Traffic(ABC):
    cells: int
    day: int  # in slots
    length: int | None = None  # the slots before it repeats, if it does

    @abstractmethod
    def stream(self, seed: int) -> Iterator[np.ndarray]:
        """Yield (slots, cells) blocks without end. The first block is the history before slot 0."""

    def slots(self, seed: int) -> Iterator[np.ndarray]:
        return itertools.chain.from_iterable(self.stream(seed))

    def take(self, seed: int, count: int) -> np.ndarray:
        """Return the history, followed by `count` slots."""
        blocks = itertools.islice(self.stream(seed), 2 + count // self.day)
        return np.concatenate(list(blocks))[: HISTORY + count]


class Generated(Traffic):
    """Generated traffic. `site` seeds a stationary pattern, and the run seeds noise and changing patterns."""

    def __init__(self, settings: CellularSettings) -> None:
        self.cells, self.day = settings.cells or _CELLS, settings.slots_per_day or _HALF_HOURS
        self._settings = settings
        ages = np.subtract.outer(np.arange(self.day + HISTORY), np.arange(self.day + HISTORY))
        self._fading = np.tril(_NOISE_MEMORY ** np.abs(ages))

    def stream(self, seed: int) -> Iterator[np.ndarray]:
        settings, random = self._settings, np.random.default_rng(seed)
        noise = random.normal(0, settings.noise / np.sqrt(1 - _NOISE_MEMORY**2), (1, self.cells))
        starts = itertools.chain([-HISTORY], itertools.count(0, self.day))
        for start, end in itertools.pairwise(starts):
            shocks = random.normal(0, settings.noise, (end - start, self.cells))
            shocks[0] += _NOISE_MEMORY * noise[-1]
            noise = self._fading[: end - start, : end - start] @ shocks
            yield (self._pattern(seed, np.arange(start, end)[:, None]) + noise).clip(0, 1)

    def _pattern(self, seed: int, slots: np.ndarray) -> np.ndarray:
        settings = self._settings
        changes = slots.clip(0) / (settings.change_days * self.day)
        era = int(changes[0, 0])
        peak, shift = self._draw([settings.site] if settings.traffic == "stationary" else [seed, era, 2])
        if settings.traffic == "slow":
            next_peak, next_shift = self._draw([seed, era + 1, 2])
            peak = peak + (changes - era) * (next_peak - peak)
            shift = shift + (changes - era) * (next_shift - shift)
        half_hours = slots * (_HALF_HOURS / self.day) - shift
        return peak * (0.55 - 0.35 * np.cos(2 * np.pi * (half_hours - 8) / _HALF_HOURS))

    def _draw(self, key: list[int]) -> tuple[np.ndarray, np.ndarray]:
        random, most = np.random.default_rng(key), self._settings.max_shift
        peaks = random.uniform(self._settings.min_peak, 1, self.cells)
        return peaks, random.integers(-most, most, self.cells, endpoint=True)


class Recorded(Traffic):
    """Part of a trace, played in a loop. With `history` it starts at its first slot, else on a random day."""

    def __init__(self, rates: np.ndarray, day: int, history: np.ndarray | None = None) -> None:
        self.cells, self.day, self.length = rates.shape[1], day, len(rates)
        self._rates, self._history = rates, history

    def stream(self, seed: int) -> Iterator[np.ndarray]:
        first, history = 0, self._history
        if history is None:
            first = self.day * int(np.random.default_rng(seed).integers(len(self._rates)) // self.day)
            history = self._rates.take(range(first - HISTORY, first), axis=0, mode="wrap")
        yield history
        for start in itertools.count(first, self.day):
            yield self._rates[np.arange(start, start + self.day) % len(self._rates)]


@dataclass(frozen=True)
class Sources:
    training: Traffic
    evaluation: Traffic
    trained_on: str | None = None  # the length and digest of a trace's training part
    remarks: tuple[str, ...] = ()
    overlap: bool = False  # the model at hand trained on some of `evaluation`


def open_traffic(settings: CellularSettings) -> Sources:
    if settings.trace is None:
        return Sources(generated := Generated(settings), generated)
    trace, name = read_trace(settings.trace, settings.capacity), settings.trace.name
    rates, day = trace.rates, settings.slots_per_day or trace.slots_per_day or _HALF_HOURS
    if settings.cells not in (None, rates.shape[1]):
        raise anna.InputError(
            f"cells is {settings.cells}, but {name} has {rates.shape[1]}.", "Leave that setting out."
        )
    held_out = round(settings.held_out * len(rates))
    if len(rates) >= 2 * day:  # whole days, so that no time of day counts more than another
        held_out = day * min(max(round(held_out / day), 1), len(rates) // day - 1)
    cut = len(rates) - held_out
    if min(cut, held_out) <= HISTORY:
        raise anna.InputError(
            f"{name} has {len(rates)} slots, too few to train on {cut} and evaluate on {held_out}.",
            "Give it a week of traffic or more.",
        )
    seen = int(settings.trained_on.partition(":")[0]) if settings.trained_on else 0
    overlap = seen > cut and _digest(rates[:seen]) == settings.trained_on
    return Sources(
        training=Recorded(rates[cut % day if cut >= day else 0 : cut], day),
        evaluation=Recorded(rates[cut:], day, history=rates[cut - HISTORY : cut]),
        trained_on=_digest(rates[: seen if overlap else cut]),
        remarks=(
            f"{name} has {len(rates):,} slots of {rates.shape[1]} cells, {day} a day. "
            f"The last {held_out:,} are for evaluation alone.",
            *trace.remarks,
        ),
        overlap=overlap,
    )


def _digest(rates: np.ndarray) -> str:
    return f"{len(rates)}:{hashlib.sha256(rates.round(6).tobytes()).hexdigest()[:16]}"
