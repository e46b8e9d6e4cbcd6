@tool
extends RefCounted
## Small controls that several parts of the dock use.

const _TONE_ICONS := {"fault": "StatusError", "doubt": "StatusWarning", "good": "StatusSuccess"}


static func scaled(pixels: float) -> float:
	return pixels * EditorInterface.get_editor_scale()


static func icon(icon_name: String) -> Texture2D:
	return EditorInterface.get_editor_theme().get_icon(icon_name, "EditorIcons")


static func tone_icon(tone: String) -> Texture2D:
	return icon(_TONE_ICONS.get(tone, "NodeInfo"))


static func button(parent: Control, text: String, hint: String, pressed: Callable) -> Button:
	var made := Button.new()
	made.name = text
	made.text = text
	made.tooltip_text = hint
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	made.pressed.connect(pressed)
	parent.add_child(made)
	return made


## A row that wraps in a narrow dock.
static func row(parent: Control) -> HFlowContainer:
	var made := HFlowContainer.new()
	parent.add_child(made)
	return made


## A label of one line, which never widens the dock.
static func heading(parent: Control, text := "") -> Label:
	var made := Label.new()
	made.text = text
	made.theme_type_variation = &"HeaderSmall"
	made.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	parent.add_child(made)
	return made


## Wrapped text that can be copied. It reads no markup.
static func paragraph(parent: Control) -> RichTextLabel:
	var made := RichTextLabel.new()
	made.fit_content = true
	made.selection_enabled = true
	made.context_menu_enabled = true
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	made.add_theme_stylebox_override("normal", StyleBoxEmpty.new())
	made.add_theme_stylebox_override("focus", StyleBoxEmpty.new())
	parent.add_child(made)
	return made
