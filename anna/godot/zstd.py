"""The first bytes of a Zstandard frame (RFC 8878), which is how Godot compresses a binary resource.

Python has no decoder before 3.14. Only the start of the first block is decoded, which is enough for a header.
"""

from collections.abc import Iterator
from itertools import accumulate, cycle, islice

_MAGIC = b"\x28\xb5\x2f\xfd"
_RAW, _REPEATED, _COMPRESSED = range(3)
_MAX_ACCURACY = 11
_MAX_WEIGHTS = 255

# The format's predefined distributions, and the extra bits that follow each length code.
_LITERAL_COUNTS = [4, 3, *[2] * 11, 1, 1, 1, *[2] * 9, 3, 2, *[1] * 5, *[-1] * 4]
_OFFSET_COUNTS = [*[1] * 6, 2, 2, 2, *[1] * 15, *[-1] * 5]
_MATCH_COUNTS = [1, 4, 3, *[2] * 6, *[1] * 37, *[-1] * 7]
_LITERAL_BITS = [*[0] * 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, *range(6, 17)]
_MATCH_BITS = [*[0] * 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, *range(7, 17)]
_LITERAL_BASES = list(accumulate((1 << bits for bits in _LITERAL_BITS), initial=0))
_MATCH_BASES = list(accumulate((1 << bits for bits in _MATCH_BITS), initial=3))

_Table = list[tuple[int, int, int]]  # for each state: its symbol, the bits to read, and what to add to them


class _Forward:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def peek(self, count: int) -> int:
        start, shift = divmod(self._position, 8)
        return int.from_bytes(self._data[start : start + 8], "little") >> shift & (1 << count) - 1

    def bits(self, count: int) -> int:
        value = self.peek(count)
        self._position += count
        return value

    def take(self, size: int | None = None) -> bytes:
        """Whole bytes, from the next byte boundary on. With no `size`, all that are left."""
        start = (self._position + 7) // 8
        taken = self._data[start:][:size]
        self._position = (start + len(taken)) * 8
        return taken


class _Backward:
    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data, "little")
        self.left = self._value.bit_length() - 1  # the highest set bit only marks the start

    def peek(self, count: int) -> int:
        return self._value << count >> max(self.left, 0) & (1 << count) - 1

    def bits(self, count: int) -> int:
        value = self.peek(count)
        self.left -= count
        return value

    def next_state(self, table: _Table, state: int) -> int:
        _, count, base = table[state]
        return base + self.bits(count)

    def first_state(self, table: _Table) -> int:
        return self.bits(len(table).bit_length() - 1)


def first_bytes(frame: bytes, size: int) -> bytes:
    """Up to `size` bytes of the content. Raises `ValueError` for a frame that cannot be decoded."""
    data = _Forward(frame)
    if data.take(4) != _MAGIC:
        raise ValueError("not a Zstandard frame")
    flags = data.bits(8)
    single_segment = flags >> 5 & 1
    data.take(1 - single_segment + (0, 1, 2, 4)[flags & 3] + (single_segment, 2, 4, 8)[flags >> 6])
    _is_last, kind, length = data.bits(1), data.bits(2), data.bits(21)
    if kind == _RAW:
        return data.take(min(length, size))
    if kind == _REPEATED:
        return data.take(1) * min(length, size)
    try:
        return _decode_block(_Forward(data.take(length)), size)
    except IndexError as error:
        raise ValueError("a damaged Zstandard block") from error


def _decode_block(block: _Forward, size: int) -> bytes:
    literals = _literals(block)
    content = bytearray()
    for literal_length, offset, match_length in _sequences(block):
        content.extend(islice(literals, min(literal_length, size - len(content))))
        for _ in range(min(match_length, size - len(content))):
            content.append(content[-offset])
        if len(content) == size:
            break
    content.extend(islice(literals, size - len(content)))
    return bytes(content)


def _literals(block: _Forward) -> Iterator[int]:
    kind = block.bits(2)
    if kind in (_RAW, _REPEATED):
        length = block.bits((12, 20)[block.bits(1)]) if block.bits(1) else block.bits(5)
        return iter(block.take(length) if kind == _RAW else block.take(1) * length)
    layout = block.bits(2)
    width = (10, 10, 14, 18)[layout]
    block.bits(width)  # the decoded size
    section = _Forward(block.take(block.bits(width)))
    codes = _huffman_codes(_huffman_weights(section))
    sizes = [section.bits(16) for _ in range(3 if layout else 0)]
    return _huffman_symbols(codes, [*map(section.take, sizes), section.take()])


def _huffman_weights(section: _Forward) -> list[int]:
    header = section.bits(8)
    if header >= 128:
        count = header - 127
        return [half for byte in section.take((count + 1) // 2) for half in divmod(byte, 16)][:count]
    described = _Forward(section.take(header))
    table = _read_table(described)
    stream = _Backward(described.take())
    states = [stream.first_state(table), stream.first_state(table)]
    weights = []
    for turn in islice(cycle((0, 1)), _MAX_WEIGHTS):
        weights.append(table[states[turn]][0])
        states[turn] = stream.next_state(table, states[turn])
        if stream.left < 0:
            return [*weights, table[states[1 - turn]][0]]
    raise ValueError("too many Huffman weights")


def _huffman_codes(weights: list[int]) -> list[tuple[int, int]]:
    """For each value of the stream's next bits: the symbol that they begin with, and its length."""
    total = sum(1 << weight >> 1 for weight in weights)
    longest = total.bit_length()
    if not 0 < longest <= _MAX_ACCURACY:
        raise ValueError("impossible Huffman weights")
    last = ((1 << longest) - total).bit_length()
    codes = []
    for weight, symbol in sorted((weight, symbol) for symbol, weight in enumerate([*weights, last])):
        codes += [(symbol, longest + 1 - weight)] * (1 << weight >> 1)
    return codes


def _huffman_symbols(codes: list[tuple[int, int]], streams: list[bytes]) -> Iterator[int]:
    for stream in map(_Backward, streams):
        while stream.left > 0:
            symbol, length = codes[stream.peek(len(codes).bit_length() - 1)]
            stream.left -= length
            yield symbol


def _sequences(block: _Forward) -> Iterator[tuple[int, int, int]]:
    """How many literals to copy, and then from how far back to repeat how many bytes."""
    count = block.bits(8)
    if count >= 128:
        count = 0x7F00 + block.bits(16) if count == 255 else (count - 128 << 8) + block.bits(8)
    if not count:
        return
    modes = block.bits(8)
    literals = _sequence_table(block, modes >> 6, _LITERAL_COUNTS)
    offsets = _sequence_table(block, modes >> 4 & 3, _OFFSET_COUNTS)
    matches = _sequence_table(block, modes >> 2 & 3, _MATCH_COUNTS)
    stream = _Backward(block.take())
    literal_state, offset_state, match_state = map(stream.first_state, (literals, offsets, matches))
    recent = [1, 4, 8]
    for _ in range(count):
        literal, offset, match = literals[literal_state][0], offsets[offset_state][0], matches[match_state][0]
        offset_value = (1 << offset) + stream.bits(offset)
        match_length = _MATCH_BASES[match] + stream.bits(_MATCH_BITS[match])
        literal_length = _LITERAL_BASES[literal] + stream.bits(_LITERAL_BITS[literal])
        if offset_value > 3:
            recent.insert(0, offset_value - 3)
        else:  # one of the last three offsets
            index = offset_value - bool(literal_length)
            recent.insert(0, recent.pop(index) if index < 3 else recent[0] - 1)
        yield literal_length, recent[0], match_length
        literal_state = stream.next_state(literals, literal_state)
        match_state = stream.next_state(matches, match_state)
        offset_state = stream.next_state(offsets, offset_state)


def _sequence_table(block: _Forward, mode: int, predefined: list[int]) -> _Table:
    if mode == _COMPRESSED:
        return _read_table(block)
    return [(block.bits(8), 0, 0)] if mode == _REPEATED else _build_table(predefined)


def _read_table(data: _Forward) -> _Table:
    accuracy = data.bits(4) + 5
    counts: list[int] = []
    remaining = 1 << accuracy
    while remaining > 0:
        if accuracy > _MAX_ACCURACY or len(counts) > _MAX_WEIGHTS:
            raise ValueError("an impossible distribution")
        width = (remaining + 1).bit_length()
        spare = (1 << width) - remaining - 2  # this many of the smallest values take one bit less
        value = data.bits(width - 1)
        if value >= spare and data.bits(1):
            value += (1 << width - 1) - spare
        counts.append(value - 1)
        remaining -= abs(value - 1)
        zeros = 3 if value == 1 else 0
        while zeros == 3:
            zeros = data.bits(2)
            counts += [0] * zeros
    data.take(0)
    return _build_table(counts)


def _build_table(counts: list[int]) -> _Table:
    """A count of -1 marks a rare symbol, which gets one state at the table's end."""
    size = sum(map(abs, counts))
    rare = [symbol for symbol, count in enumerate(counts) if count < 0]
    common = [symbol for symbol, count in enumerate(counts) for _ in range(count)]
    places = (index * (size // 2 + size // 8 + 3) % size for index in range(size))
    placed = sorted(zip((place for place in places if place < len(common)), common, strict=True))
    seen = list(map(abs, counts))
    table = []
    for symbol in [symbol for _, symbol in placed] + rare[::-1]:
        bits = size.bit_length() - seen[symbol].bit_length()
        table.append((symbol, bits, (seen[symbol] << bits) - size))
        seen[symbol] += 1
    return table
