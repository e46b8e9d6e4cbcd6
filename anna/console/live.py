"""The part of a terminal that is redrawn in place. One display uses it at a time."""

from weakref import WeakKeyDictionary

from rich.console import Console, RenderableType
from rich.live import Live

_holders: WeakKeyDictionary[Console, "LiveArea"] = WeakKeyDictionary()


def is_animated(console: Console) -> bool:
    return console.is_terminal and not console.is_dumb_terminal


class LiveArea:
    """A transient area vanishes when it closes, and gives way to an area that stays."""

    def __init__(self, console: Console, *, transient: bool = False) -> None:
        self._console, self._transient = console, transient
        self._live: Live | None = None

    @property
    def is_open(self) -> bool:
        return self._live is not None

    def show(self, content: RenderableType) -> None:
        if self._live is None:
            if holder := _holders.get(self._console):
                if self._transient:
                    return
                holder.close()
            _holders[self._console] = self
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=self._transient,
                redirect_stdout=not self._transient,  # a bar may be open while results go to a file
            )
            self._live.start()
        self._live.update(content, refresh=True)

    def close(self) -> None:
        if self._live:
            live, self._live = self._live, None
            del _holders[self._console]
            live.stop()
