@tool
extends Node
## Asks anna about the open scene: first what the dock can offer for it, then what anna detects in it.

signal changed

const Job := preload("job.gd")
const Locator := preload("locator.gd")

const VERSION := 1  # of what `anna dock` prints
const _MISSING := "anna was not found."
const _TOO_OLD := "This anna is too old for the dock."
const _DOCK_TOO_OLD := "This dock is too old for anna. Run `anna init --editor`, and reload the project."

var scene := ""  # its res:// path
var state := {}  # from `anna dock`
var inspection := {}  # from `anna inspect`
var error := {}  # why one of the two is missing
var warnings := PackedStringArray()
var absence := ""  # why there is no anna to ask

var _anna := PackedStringArray()
var _untried: Array[PackedStringArray] = []
var _inspections := {}  # by scene, until something is saved
var _job: Job


func is_reading() -> bool:
	return _job != null


func start(arguments: PackedStringArray) -> Job:
	var job := Job.new(_anna, arguments)
	add_child(job)
	return job


func open(path: String) -> void:
	_cancel()
	scene = path
	state = {}
	error = {}
	warnings.clear()
	inspection = _inspections.get(scene, {})
	changed.emit()


func forget_inspections() -> void:
	_inspections.clear()


func read() -> void:
	_cancel()
	error = {}
	warnings.clear()
	if absence or not _anna:
		_untried = Locator.candidates()
		_try_next(_MISSING)
	else:
		_ask_for_state()


func _try_next(reason: String) -> void:
	if _untried:
		absence = ""
		_anna = _untried.pop_front()
		_ask_for_state()
	else:
		absence = reason
		state = {}
		changed.emit()


func _ask_for_state() -> void:
	var file := ProjectSettings.globalize_path(scene)
	_ask(["dock", "--scene", file, "--editor", OS.get_executable_path()], _take_state)


func _take_state(job: Job) -> void:
	var version: int = job.report.get("version", 0)
	if job.error.has("event"):
		state = {}
		error = job.error
	elif version < VERSION:
		_try_next(_TOO_OLD if job.report else "anna did not start.\n%s" % job.error.get("output", ""))
	elif version > VERSION:
		error = {"text": _DOCK_TOO_OLD}
	else:
		state = job.report
		if not _inspections.has(scene):
			_ask(state["actions"]["inspect"]["arguments"], _take_inspection)


func _take_inspection(job: Job) -> void:
	error = job.error
	inspection = job.report if job.exit_code == 0 else {}
	if inspection:
		_inspections[scene] = inspection


func _ask(arguments: PackedStringArray, take: Callable) -> void:
	_job = start(arguments)
	_job.event_received.connect(_on_event.bind(_job))
	_job.ended.connect(_on_ended.bind(_job, take))
	changed.emit()


func _on_event(event: Dictionary, job: Job) -> void:
	if job == _job and event["event"] == "warning" and event["text"] not in warnings:
		warnings.append(event["text"])


func _on_ended(job: Job, take: Callable) -> void:
	if job == _job:
		_job = null
		take.call(job)
		changed.emit()


func _cancel() -> void:
	if _job:
		_job.stop()
		_job = null
