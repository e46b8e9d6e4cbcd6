# Says where this engine keeps user://.
extends SceneTree


func _initialize() -> void:
	printerr("[anna] done: ", OS.get_user_data_dir())
	quit(0)
