@tool
extends EditorExportPlugin
## Leaves the dock out of an exported game.


# Export plugins run in the order of their names, and this must come before the one named GDScript.
func _get_name() -> String:
	return "Anna"


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with("res://addons/anna_editor/"):
		skip()
