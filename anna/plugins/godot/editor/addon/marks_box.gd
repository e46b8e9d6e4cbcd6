@tool
extends HFlowContainer
## Buttons that put the selected nodes in one of anna's groups, or take them out of it.

const Widgets := preload("widgets.gd")

const _MARKS := {
	"Spawn": ["anna_spawn", "Episodes start on the floor under the selected nodes."],
	"Target": ["anna_target", "The selected nodes are goals."],
	"Hazard": ["anna_hazard", "Touching the selected areas or bodies ends an episode."],
	"Ignore": ["anna_ignore", "The selected nodes are left out while anna plays."],
}

var _buttons := {}  # by group


func _init() -> void:
	for title: String in _MARKS:
		var group: String = _MARKS[title][0]
		var hint := "%s\nThis toggles the group %s." % [_MARKS[title][1], group]
		var button := Widgets.button(self, title, hint, _toggle.bind(group))
		button.toggle_mode = true
		_buttons[group] = button
	EditorInterface.get_selection().selection_changed.connect(_show_selection)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_show_selection)
	_show_selection()


func _show_selection() -> void:
	var nodes := EditorInterface.get_selection().get_selected_nodes()
	for group: String in _buttons:
		var button: Button = _buttons[group]
		button.disabled = nodes.is_empty()
		button.button_pressed = not nodes.is_empty() and _outside(nodes, group).is_empty()


func _toggle(group: String) -> void:
	var nodes := EditorInterface.get_selection().get_selected_nodes()
	var outside := _outside(nodes, group)
	var history := EditorInterface.get_editor_undo_redo()
	var title := ("Add to %s" if outside else "Remove from %s") % group
	history.create_action(title, UndoRedo.MERGE_DISABLE, EditorInterface.get_edited_scene_root())
	if outside:
		for node: Node in outside:
			history.add_do_method(node, "add_to_group", group, true)
			history.add_undo_method(node, "remove_from_group", group)
	else:
		for node: Node in nodes:
			history.add_do_method(node, "remove_from_group", group)
			history.add_undo_method(node, "add_to_group", group, true)
	history.commit_action()
	_show_selection()


static func _outside(nodes: Array[Node], group: String) -> Array[Node]:
	return nodes.filter(func(node: Node) -> bool: return not node.is_in_group(group))
