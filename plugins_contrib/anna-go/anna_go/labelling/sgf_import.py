"""The main line of each game in an SGF file, as editors and servers write them."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from sgfmill import sgf, sgf_grammar, sgf_properties

from anna_go.board import Board, IllegalMoveError, Side
from anna_go.vertices import vertex

_SIDES: tuple[Side, Side] = ("B", "W")
_DECLARED_ENCODING = re.compile(rb"CA\s*\[\s*([\w-]+)")
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950"}
_ROOT_PROPERTIES = {"GM", "FF", "SZ"}
_MOST_KOMI = 150


def read_sgf(data: bytes) -> Iterator[tuple[Board, float] | str]:
    """Yield each game's last position and komi, or a string that says what is wrong with the game."""
    data, position, is_lost = _as_utf8(data), 0, False
    while True:
        start, (tokens, position) = position, sgf_grammar.tokenise(data, position)
        if not tokens:
            return
        try:
            tree = sgf_grammar.parse_sgf_game(data[start:position])
        except ValueError as error:
            if not is_lost:
                yield f"its SGF is damaged ({error})"
            is_lost = True
            continue
        if is_lost and not _ROOT_PROPERTIES & tree.sequence[0].keys():  # a variation of the damaged game
            continue
        is_lost = False
        try:
            yield _game(tree)
        except ValueError as error:
            yield str(error)


def _as_utf8(data: bytes) -> bytes:
    """Convert SGF to UTF-8. In Shift JIS, GBK and Big5, half a character can look like a bracket."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    with suppress(UnicodeError):
        return data.decode().encode()  # whatever it declares: text editors convert a file and leave CA alone
    if declared := _DECLARED_ENCODING.search(data):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            return data.decode(_SUPERSETS.get(name, name), "replace").encode()
    return data


def _game(tree: sgf_grammar.Coarse_game_tree) -> tuple[Board, float]:
    root = tree.sequence[0]
    if _text(root, "GM") not in ("", "1"):
        raise ValueError("it is not a game of Go")
    sides = set((_text(root, "SZ") or "19").split(":"))
    if len(sides) > 1 or not (size := sides.pop()).isdecimal():
        raise ValueError(f"SZ[{_text(root, 'SZ')}] is not the size of a square board")
    root["SZ"] = [size.encode()]
    return _main_line(sgf.Sgf_game.from_coarse_game_tree(tree, "UTF-8")), _komi(_text(root, "KM"))


def _text(properties: dict[str, list[bytes]], name: str) -> str:
    return "".join(properties.get(name, [b""])[0].decode(errors="replace").split())


def _komi(text: str) -> float:
    """Parse a komi. Some servers write hundredths, and Chinese servers count stones: 375 means 7.5."""
    with suppress(ValueError):
        komi = float(re.sub(r"(?<=\d)\D+$", "", text).replace(",", ".") or 0)  # less any unit
        komi /= 100 if abs(komi) > _MOST_KOMI or text == "50" else 1
        komi *= 2 if komi % 0.5 else 1
        if abs(komi) <= _MOST_KOMI and not komi % 0.5:
            return komi
    raise ValueError(f"KM[{text}] is not a komi")


def _main_line(game: sgf.Sgf_game) -> Board:
    size = game.get_size()
    setup: dict[int, Side] = {}
    moves: list[tuple[Side, int]] = []
    to_move, edited_after = "", 0
    for node in game.main_sequence_iter():
        properties = node.get_raw_property_map()
        if not moves:
            _set_up(setup, node, size)
            to_move = _text(properties, "PL").upper() or to_move
        elif node.has_setup_stones():  # harmless after the last move, where it clears away the dead
            edited_after = len(moves)
        for side in (each for each in _SIDES if each in properties):
            if edited_after:
                raise ValueError(f"stones are added or taken by hand after move {edited_after}")
            moves.append((side, _move(_text(properties, side), size, len(moves) + 1)))

    handicap = _text(game.get_root().get_raw_property_map(), "HA")
    if not setup and handicap.isdecimal() and (stones := int(handicap)) > 1:  # they are written as moves
        setup = {point: side for side, point in moves[:stones] if side == "B"}
        if len(setup) < stones:
            raise ValueError(f"it does not say where its {stones} handicap stones are")
        moves, to_move = moves[stones:], "W"
    return _played(size, setup, moves, moves[0][0] if moves else "W" if to_move in ("W", "2") else "B")


def _played(size: int, setup: dict[int, Side], moves: list[tuple[Side, int]], first: Side) -> Board:
    black, white = ([point for point, owner in setup.items() if owner == side] for side in _SIDES)
    board = Board(size, black, white, first)
    for number, (side, move) in enumerate(moves, 1):
        if side != board.to_move:
            raise ValueError(f"{side} plays out of turn at move {number}")
        try:
            board.play(move)
        except IllegalMoveError as error:
            raise ValueError(
                f"move {number}, {side} {vertex(move, size)}, is illegal ({error.code})"
            ) from None
    return board


def _set_up(setup: dict[int, Side], node: sgf.Node, size: int) -> None:
    try:
        black, white, cleared = node.get_setup_stones()
    except ValueError:
        raise ValueError("a setup stone is off the board") from None
    for place in cleared:
        setup.pop(_point(place, size), None)
    for side, places in zip(_SIDES, (black, white), strict=True):
        setup |= {_point(place, size): side for place in places}


def _move(text: str, size: int, number: int) -> int:
    try:
        place = sgf_properties.interpret_go_point(text.lower().removeprefix("pass").encode(), size)
    except ValueError:
        raise ValueError(f"move {number}, [{text}], is off the board") from None
    return size * size if place is None else _point(place, size)


def _point(place: tuple[int, int], size: int) -> int:
    """sgfmill counts rows from the bottom."""
    return (size - 1 - place[0]) * size + place[1]
