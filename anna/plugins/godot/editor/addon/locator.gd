@tool
extends RefCounted
## Finds anna on this machine.

const SETTING := "anna/executable"
const INSTALL_COMMAND := "uv tool install --reinstall --python 3.11 --torch-backend cpu ."

const _RECORD := "res://.godot/anna_editor.json"  # written by `anna init --editor`


static func add_setting() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.has_setting(SETTING):
		settings.set_setting(SETTING, "")
	settings.set_initial_value(SETTING, "", false)
	settings.add_property_info({"name": SETTING, "type": TYPE_STRING, "hint": PROPERTY_HINT_GLOBAL_FILE})


## The commands that may start anna, the likeliest first.
static func candidates() -> Array[PackedStringArray]:
	var chosen: String = EditorInterface.get_editor_settings().get_setting(SETTING)
	var commands: Array[PackedStringArray] = [PackedStringArray([chosen]), _recorded()]
	var is_windows := OS.has_feature("windows")
	var folders := OS.get_environment("PATH").split(";" if is_windows else ":", false)
	# An editor that was started from the desktop may not have the shell's PATH.
	folders.append(OS.get_environment("USERPROFILE" if is_windows else "HOME").path_join(".local/bin"))
	for folder: String in folders:
		commands.append(PackedStringArray([folder.path_join("anna.exe" if is_windows else "anna")]))
	var found: Array[PackedStringArray] = []
	for command: PackedStringArray in commands:
		if command and command[0].is_absolute_path() and FileAccess.file_exists(command[0]):
			if command not in found:
				found.append(command)
	return found


static func _recorded() -> PackedStringArray:
	var json := JSON.new()
	if FileAccess.file_exists(_RECORD) and json.parse(FileAccess.get_file_as_string(_RECORD)) == OK:
		if json.data is Dictionary and json.data.get("command") is Array:
			return PackedStringArray(json.data["command"])
	return PackedStringArray()
