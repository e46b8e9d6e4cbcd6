# The autoload AnnaLink. If a trainer waits for this game, it hands the game over; if not, it does nothing.
extends Node

const Godot = preload("godot.gd")
const Link = preload("link.gd")

var _link = null


func _enter_tree():
	var port = OS.get_environment("ANNA_LINK_PORT")
	if port != "":
		_link = Link.new()
		if not _link.open(int(port), OS.get_environment("ANNA_LINK_TOKEN"), false):
			printerr("[anna] no trainer took this game on port %s (ANNA_LINK_PORT)" % port)
			get_tree().quit(1)
	elif _is_play_in_editor():
		_accept_invitation()
	if _link != null:
		add_child(_link)


func is_training():
	return _link != null


# A value from [godot.parameters], or else the default.
func parameter(key, default):
	return default if _link == null else _link.parameter(String(key), default)


# Play in the editor passes on no environment, so a waiting trainer leaves a file in the project.
func _accept_invitation():
	var godot = Godot.new()
	var invitation = godot.read_json(godot.INVITATION)
	if not invitation is Dictionary or not invitation.has_all(["port", "token"]):
		return
	_link = Link.new()
	if not _link.open(int(invitation.port), invitation.token, true):
		godot.remove_file(godot.INVITATION)  # its trainer is gone
		_link.free()
		_link = null


# Neither an export, nor a game that anna or another tool runs under a script of its own.
func _is_play_in_editor():
	var is_pack = ProjectSettings.globalize_path("res://") == ""
	var arguments = Array(OS.get_cmdline_args())
	return OS.has_feature("editor") and not (is_pack or "-s" in arguments or "--script" in arguments)
