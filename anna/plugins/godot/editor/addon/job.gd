@tool
extends Node
## One run of anna, which is read without waiting. It frees itself when anna has ended.
##
## anna stops, and saves its work, when its standard input receives a line or closes. That needs no signal,
## which Windows lacks, and it also happens if the editor crashes.

signal event_received(event: Dictionary)
signal ended

const _CHUNK_BYTES := 4096
const _READING_MSEC := 10  # in each frame, at most
const _NEWLINE := 10
const _SHOWN_STRAY_LINES := 6

var report := {}  # what --json printed
var error := {}  # the `error` event, or one like it if anna failed and sent none
var stray_lines := PackedStringArray()  # what was written to stderr and is no event
var exit_code := -1
var is_stopping := false

var _pid := -1
var _stdio: FileAccess
var _stderr: FileAccess
var _printed := PackedByteArray()
var _unfinished := PackedByteArray()


func _init(anna: PackedStringArray, arguments: PackedStringArray) -> void:
	var words := anna.slice(1) + PackedStringArray(["--stop-with-stdin"]) + arguments
	words.append_array(["--json", "--progress", "json"])
	var pipes := OS.execute_with_pipe(anna[0], words, false)
	if pipes:
		_pid = pipes["pid"]
		_stdio = pipes["stdio"]
		_stderr = pipes["stderr"]


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		stop()


func _process(_delta: float) -> void:
	var was_running := _is_running()
	if not _read_all() or was_running:
		return
	set_process(false)
	exit_code = OS.get_process_exit_code(_pid) if _pid > 0 else -1
	report = _parsed(_printed.get_string_from_utf8())
	if exit_code != 0 and not error:
		var cause := "Stopped." if is_stopping else "anna ended unexpectedly, with the code %d." % exit_code
		error = {"text": cause, "output": "\n".join(stray_lines.slice(-_SHOWN_STRAY_LINES))}
	ended.emit()
	queue_free()


func stop() -> void:
	if not is_stopping and _is_running():
		_stdio.store_line("stop")
	is_stopping = true


## For an anna that does not answer `stop`. Its games end with it.
func kill() -> void:
	if _is_running():
		OS.kill(_pid)
		_pid = -1


func _is_running() -> bool:
	return _pid > 0 and is_processing() and OS.is_process_running(_pid)


## Returns whether the pipes are empty.
func _read_all() -> bool:
	var deadline := Time.get_ticks_msec() + _READING_MSEC
	while _stdio and Time.get_ticks_msec() < deadline:
		var printed := _stdio.get_buffer(_CHUNK_BYTES)
		var told := _stderr.get_buffer(_CHUNK_BYTES)
		if not printed and not told:
			return true
		_printed.append_array(printed)
		_unfinished.append_array(told)
		_take_lines()
	return not _stdio


func _take_lines() -> void:
	var end := _unfinished.rfind(_NEWLINE) + 1
	var lines := _unfinished.slice(0, end).get_string_from_utf8().split("\n", false)
	_unfinished = _unfinished.slice(end)
	for line: String in lines:
		var event := _parsed(line)
		if not event.has("event"):
			stray_lines.append(line.strip_edges())
		elif event["event"] == "error":
			error = event
		else:
			event_received.emit(event)


static func _parsed(text: String) -> Dictionary:
	var json := JSON.new()
	return json.data if json.parse(text) == OK and json.data is Dictionary else {}
