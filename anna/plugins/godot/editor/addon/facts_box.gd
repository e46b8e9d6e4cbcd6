@tool
extends VBoxContainer
## What anna detected in the open scene, or else why it could not look.

signal refresh_requested

const Locator := preload("locator.gd")
const MessageRow := preload("message_row.gd")
const Session := preload("session.gd")
const Widgets := preload("widgets.gd")

const _INSTALL_HINT := "Run this command in a clone of anna, or set %s in the Editor Settings."

var _fold: Button
var _refresh: Button
var _facts: RichTextLabel
var _model: RichTextLabel
var _message := MessageRow.new()
var _install := VBoxContainer.new()


func _init() -> void:
	var top := HBoxContainer.new()
	add_child(top)
	_fold = Widgets.button(top, "Scene", "Show or hide what anna detected.", _show_fold)
	_fold.toggle_mode = true
	_fold.button_pressed = true
	_fold.flat = true
	_fold.alignment = HORIZONTAL_ALIGNMENT_LEFT
	_fold.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	_refresh = Widgets.button(top, "Refresh", "Read the scene again.", refresh_requested.emit)
	_refresh.text = ""
	_refresh.flat = true
	_refresh.size_flags_horizontal = SIZE_SHRINK_END
	_facts = Widgets.paragraph(self)
	_model = Widgets.paragraph(self)
	add_child(_message)
	add_child(_install)
	Widgets.paragraph(_install).text = Locator.INSTALL_COMMAND
	var buttons := Widgets.row(_install)
	Widgets.button(buttons, "Copy", "", DisplayServer.clipboard_set.bind(Locator.INSTALL_COMMAND))
	Widgets.button(buttons, "Look again", "", refresh_requested.emit)


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_refresh.icon = Widgets.icon("Reload")
		_show_fold()


func fold() -> void:
	_fold.button_pressed = false
	_show_fold()


func show_session(session: Session) -> void:
	_fold.text = session.scene.get_file() if session.scene else "No scene"
	_facts.clear()
	var facts: Dictionary = session.inspection.get("facts", {})
	for label: String in facts:
		if _facts.get_total_character_count():
			_facts.newline()
		_facts.push_bold()
		_facts.add_text(label + ": ")
		_facts.pop()
		_facts.add_text(facts[label])
	_show_fold()
	_model.text = session.state.get("model", "")
	_model.visible = not _model.text.is_empty()

	_install.visible = not session.absence.is_empty()
	if session.absence:
		_message.say("%s\n%s" % [session.absence, _INSTALL_HINT % Locator.SETTING], "fault")
	elif not session.scene:
		_message.say("Open a level, or save this scene.")
	elif session.error:
		_message.say_error(session.error, "doubt")
	elif session.is_reading() and not facts:
		_message.say("Reading the scene...")
	else:
		_message.say("\n".join(session.warnings), "doubt")


func _show_fold() -> void:
	_fold.icon = Widgets.icon("GuiTreeArrowDown" if _fold.button_pressed else "GuiTreeArrowRight")
	_facts.visible = _fold.button_pressed and not _facts.get_parsed_text().is_empty()
