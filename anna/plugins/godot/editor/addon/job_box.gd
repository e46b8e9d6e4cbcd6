@tool
extends VBoxContainer
## A running job: its progress, its learning curve and Stop. Afterwards, how it ended and what it printed.

const CurvePlot := preload("curve_plot.gd")
const Job := preload("job.gd")
const MessageRow := preload("message_row.gd")
const Widgets := preload("widgets.gd")

const _MOST_LOG_LINES := 500
const _GRACE_SECONDS := 10.0  # before a job can be killed, so that a double click loses no model

var _job: Job
var _title: Label
var _stop: Button
var _log_toggle: Button
var _bar := ProgressBar.new()
var _curve := CurvePlot.new()
var _message := MessageRow.new()
var _log := TextEdit.new()
var _grace := Timer.new()
var _lines := PackedStringArray()


func _init() -> void:
	add_child(HSeparator.new())
	var top := HBoxContainer.new()
	add_child(top)
	_title = Widgets.heading(top)
	_log_toggle = Widgets.button(top, "Log", "Show or hide what anna printed.", _show_log)
	_log_toggle.toggle_mode = true
	_stop = Widgets.button(top, "Stop", "Stop, and keep what was learned or found.", _on_stop)
	for button: Button in [_log_toggle, _stop]:
		button.size_flags_horizontal = SIZE_SHRINK_END
	_bar.show_percentage = false
	_bar.max_value = 1.0
	_bar.step = 0.0
	_bar.custom_minimum_size.y = Widgets.scaled(10)
	_log.editable = false
	_log.add_theme_constant_override("line_spacing", 0)
	_log.wrap_mode = TextEdit.LINE_WRAPPING_BOUNDARY
	_log.custom_minimum_size.y = Widgets.scaled(170)
	_grace.one_shot = true
	_grace.timeout.connect(_offer_force)
	for part: Node in [_bar, _curve, _message, _log, _grace]:
		add_child(part)
	hide()


func is_busy() -> bool:
	return _job != null


## With `shows_log`, what the job printed is its result, so the log opens when the job has succeeded.
func follow(job: Job, title: String, shows_log: bool) -> void:
	_job = job
	job.event_received.connect(_on_event)
	job.ended.connect(_on_ended.bind(shows_log))
	_title.text = title
	_grace.stop()
	_stop.text = "Stop"
	_stop.disabled = false
	_stop.show()
	_bar.value = 0.0
	_bar.show()
	_curve.clear()
	_message.say("Starting...")
	_lines.clear()
	_log_toggle.button_pressed = false
	_show_log()
	show()


func _on_stop() -> void:
	if _job.is_stopping:
		_job.kill()
	else:
		_job.stop()
		_stop.disabled = true
		_grace.start(_GRACE_SECONDS)
		_message.say("Stopping...")


func _offer_force() -> void:
	_stop.text = "Force stop"
	_stop.disabled = false


func _on_event(event: Dictionary) -> void:
	var text: String = event["text"]
	match event["event"]:
		"training":
			_bar.value = event["steps"] / maxf(event["total_steps"], 1.0)
			_curve.add(event)
			text = text.replace(" | ", ", ")
		"progress":
			_bar.value = event["done"] / event["total"] if event["total"] else 0.0
			text = text.replace(" | ", ", ")
		_:
			_lines.append(("Warning: " if event["event"] == "warning" else "") + text)
			_lines = _lines.slice(-_MOST_LOG_LINES)
			_show_log()
	if text and not _job.is_stopping:
		_message.say(text, "doubt" if event["event"] == "warning" else "note")


func _on_ended(shows_log: bool) -> void:
	var job := _job
	_job = null
	_stop.hide()
	_bar.hide()
	_lines.append_array(job.stray_lines)
	if job.error:
		_message.say_error(job.error, "note" if job.is_stopping else "fault")
	else:
		_message.say("Done.", "good")
	if shows_log and job.exit_code == 0:
		_log_toggle.button_pressed = true
	_show_log()


func _show_log() -> void:
	_log.visible = _log_toggle.button_pressed
	if _log.visible:
		_log.text = "\n".join(_lines)
		_log.set_caret_line.call_deferred(_log.get_line_count() - 1)
