# The game's end of the bridge: frames of a kind and a length, then JSON or packed float32.

enum { CLOSED, MESSAGE, NUMBERS, PLACE, DRIVE, GOALS, HUSH }

const HEADER_BYTES = 8
const MAX_FRAME_BYTES = 256 * 1024 * 1024

var is_open = false

var _godot
var _peer = StreamPeerTCP.new()
var _buffer = StreamPeerBuffer.new()
var _payload


func _init(godot):
	_godot = godot


func open(port):
	if port <= 0 or _peer.connect_to_host("127.0.0.1", port) != OK:
		return false
	while _godot.status_of(_peer) == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	is_open = _peer.get_status() == StreamPeerTCP.STATUS_CONNECTED
	if is_open:
		_peer.set_no_delay(true)
	return is_open


# Blocks until a frame has come, so the world stands still meanwhile, and returns its kind.
func receive():
	_buffer.data_array = _read(HEADER_BYTES)
	if not is_open:
		return CLOSED
	var kind = _buffer.get_u32()
	var size = _buffer.get_u32()
	is_open = size <= MAX_FRAME_BYTES
	if is_open:
		_payload = _read(size)
	if kind == HUSH:
		Engine.set("print_error_messages", false)
		return receive()
	return kind if is_open else CLOSED


# Whether anything comes within the time.
func is_answered(milliseconds):
	while milliseconds > 0 and _godot.status_of(_peer) == StreamPeerTCP.STATUS_CONNECTED:
		if _peer.get_available_bytes() > 0:
			return true
		OS.delay_msec(1)
		milliseconds -= 1
	return false


func message():
	return _godot.decode_json(_payload)


func numbers():
	return _godot.decode_floats(_payload)


func send_message(value):
	send(MESSAGE, _godot.encode_json(value))


# Takes an array of numbers, or a packed array of floats or of vectors.
func send_numbers(values):
	send(NUMBERS, _godot.encode_floats(values))


func _read(size):
	var result = _peer.get_data(size)
	if result[0] != OK:
		is_open = false
	return result[1]


func send(kind, payload):
	_buffer.clear()
	_buffer.put_u32(kind)
	_buffer.put_u32(payload.size())
	_buffer.put_data(payload)
	if _peer.put_data(_buffer.data_array) != OK:
		is_open = false
