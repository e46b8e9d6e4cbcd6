@tool
extends VBoxContainer
## The last playtest of the open scene: its verdict, its findings and objectives, and the overlay's switches.

signal layers_changed(view: String, layers: Array[Dictionary])
signal run_requested(title: String, arguments: PackedStringArray)

const Layers := preload("layers.gd")
const MessageRow := preload("message_row.gd")
const ViewportFocus := preload("viewport_focus.gd")
const Widgets := preload("widgets.gd")

var _playtest := {}  # from `anna dock`
var _overlay := {}  # the file that it names
var _overlay_text := ""
var _chosen := -1
var _is_busy := false

var _verdict := MessageRow.new()
var _staleness := MessageRow.new()
var _tree := Tree.new()
var _details: RichTextLabel
var _replay: Button
var _accept: Button
var _switches: Array[CheckBox] = []


func _init() -> void:
	size_flags_vertical = SIZE_EXPAND_FILL
	for part: Control in [HSeparator.new(), _verdict, _staleness]:
		add_child(part)
	var switches := Widgets.row(self)
	for title: String in Layers.HINTS:
		var switch := CheckBox.new()
		switch.text = title
		switch.tooltip_text = Layers.HINTS[title]
		switch.button_pressed = true
		switch.pressed.connect(_send_layers)
		switches.add_child(switch)
		_switches.append(switch)
	_tree.hide_root = true
	_tree.size_flags_vertical = SIZE_EXPAND_FILL
	_tree.allow_reselect = true
	_tree.scroll_horizontal_enabled = false
	_tree.custom_minimum_size.y = Widgets.scaled(120)
	_tree.item_selected.connect(_on_selected)
	add_child(_tree)
	var buttons := Widgets.row(self)
	_replay = Widgets.button(buttons, "Replay", "Play its tape in a window.", _run.bind("Replay"))
	_accept = Widgets.button(buttons, "Accept", "Add it to the baseline.", _run.bind("Accept"))
	Widgets.button(buttons, "Report", "Open the report in a browser.", _open_report)
	_details = Widgets.paragraph(self)
	hide()


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED and _overlay:
		_fill_tree()


func show_playtest(playtest: Dictionary, is_busy: bool) -> void:
	_is_busy = is_busy
	var text := FileAccess.get_file_as_string(playtest["overlay"]) if playtest else ""
	var is_new := text != _overlay_text
	if is_new or playtest != _playtest:
		_take(playtest, text, is_new)
	_show_choice()


func _take(playtest: Dictionary, text: String, is_new: bool) -> void:
	_playtest = playtest
	if is_new:
		_overlay_text = text
		_overlay = JSON.parse_string(text) if text else {}
		_chosen = -1
		_send_layers()
	# A playtest may have replaced the file since anna listed its items.
	visible = _overlay and _overlay["items"].size() == playtest["items"].size()
	if visible:
		_verdict.say(_overlay["headline"], _overlay["tone"])
		_staleness.say("The level has changed since this playtest." if playtest["is_stale"] else "")
		_fill_tree()


func _fill_tree() -> void:
	if not visible:
		return
	_tree.clear()
	var groups := {"": _tree.create_item()}
	for index: int in _overlay["items"].size():
		var item: Dictionary = _overlay["items"][index]
		if not groups.has(item["group"]):
			groups[item["group"]] = _add_group(item["group"])
		var is_accepted: bool = _playtest["items"][index]["accepted"]
		var text: String = item["title"]
		if item["number"]:
			text = "%d. %s%s" % [item["number"], "(accepted) " if is_accepted else "", text]
		var line := _tree.create_item(groups[item["group"]])
		line.set_text(0, text)
		line.set_tooltip_text(0, "\n".join(item["lines"]))
		line.set_icon(0, Widgets.tone_icon("note" if is_accepted else item["tone"]))
		line.set_metadata(0, index)
		if index == _chosen:
			_tree.set_block_signals(true)
			line.uncollapse_tree()
			line.select(0)
			_tree.set_block_signals(false)
	_tree.visible = not _overlay["items"].is_empty()


func _add_group(title: String) -> TreeItem:
	var group := _tree.create_item(_tree.get_root())
	group.set_text(0, title)
	group.set_selectable(0, false)
	group.collapsed = true
	return group


func _on_selected() -> void:
	_chosen = _tree.get_selected().get_metadata(0)
	_show_choice()
	_send_layers()
	await ViewportFocus.go_to(_overlay["items"][_chosen], _overlay["view"])


func _show_choice() -> void:
	if not visible:
		return
	var commands: Dictionary = _playtest["items"][_chosen] if _chosen >= 0 else {}
	_replay.disabled = _is_busy or not commands.get("replay")
	_accept.disabled = _is_busy or not commands.get("accept")
	_details.text = "\n".join(_overlay["items"][_chosen]["lines"] if _chosen >= 0 else _overlay["remarks"])


func _send_layers() -> void:
	var titles := PackedStringArray()
	for switch: CheckBox in _switches:
		if switch.button_pressed:
			titles.append(switch.text)
	layers_changed.emit(_overlay.get("view", ""), Layers.of(_overlay, titles, _chosen))


func _run(title: String) -> void:
	run_requested.emit(title, _playtest["items"][_chosen][title.to_lower()])


func _open_report() -> void:
	OS.shell_open(_playtest["report"])
