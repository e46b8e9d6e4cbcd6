@tool
extends ConfirmationDialog
## Asks for unsaved scenes to be saved, since anna reads them from their files.

var _then: Callable


func _init() -> void:
	title = "Save first?"
	dialog_text = "anna reads your scenes from their files,\nand some have unsaved changes."
	ok_button_text = "Save and continue"
	confirmed.connect(_on_confirmed)


## Calls `then` at once if every scene is saved, or else after the user has agreed to save them.
func ensure_saved(then: Callable) -> void:
	_then = then
	if _has_unsaved_scene():
		popup_centered()
	else:
		then.call()


func _on_confirmed() -> void:
	hide()
	await get_tree().process_frame  # saving opens a dialog of its own
	EditorInterface.save_all_scenes()
	_then.call()


# The editor tells plugins nothing of unsaved scenes, so this reads the marks on its tabs.
static func _has_unsaved_scene() -> bool:
	for holder: Node in EditorInterface.get_base_control().find_children("*", "EditorSceneTabs", true, false):
		for tabs: TabBar in holder.find_children("*", "TabBar", true, false):
			for at: int in tabs.tab_count:
				if tabs.get_tab_title(at).ends_with("(*)"):
					return true
	return false
