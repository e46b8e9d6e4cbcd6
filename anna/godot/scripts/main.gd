# The main loop that anna starts a game with. All these scripts run in both Godot 3 and Godot 4.
# This one is typed throughout, because a project may treat any warning as an error.
extends SceneTree

const WARNINGS: String = "debug/gdscript/warnings/enable"

var _bridge: Object


func _initialize() -> void:
	ProjectSettings.set_setting(WARNINGS, false)
	if ProjectSettings.has_signal("settings_changed"):
		ProjectSettings.call("emit_signal", "settings_changed")
	var own_script: Script = get_script()
	var bridge_script: Script = load(own_script.resource_path.get_base_dir() + "/bridge.gd")
	_bridge = bridge_script.call("new", self)


# Godot 4 calls this at the start of every physics tick, even while paused. True ends the game.
func _physics_process(_delta: float) -> bool:
	return _bridge == null or _bridge.call("tick") != true


# Godot 3's name for the same.
func _iteration(delta: float) -> bool:
	var done: bool = _physics_process(delta)
	if done:
		quit()
	return done
