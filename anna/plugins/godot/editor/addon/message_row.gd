@tool
extends HBoxContainer
## A message beside an icon for its tone: "fault", "doubt", "good" or "note". It is hidden while empty.

const Widgets := preload("widgets.gd")

var _tone := "note"
var _icon := TextureRect.new()
var _text: RichTextLabel


func _init() -> void:
	_icon.stretch_mode = TextureRect.STRETCH_KEEP_CENTERED
	_icon.size_flags_vertical = SIZE_SHRINK_BEGIN
	_icon.custom_minimum_size.y = Widgets.scaled(20)
	add_child(_icon)
	_text = Widgets.paragraph(self)
	hide()


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_icon.texture = Widgets.tone_icon(_tone)


func say(text: String, tone := "note") -> void:
	_tone = tone
	_icon.texture = Widgets.tone_icon(tone)
	_text.text = text.strip_edges()
	visible = not _text.text.is_empty()


## Shows an `error` event as the terminal would: the cause, the game's output, and the hint.
func say_error(error: Dictionary, tone := "fault") -> void:
	var parts := PackedStringArray()
	for key: String in ["text", "output", "mend"]:
		if error.get(key):
			parts.append(error[key])
	say("\n".join(parts), tone)
