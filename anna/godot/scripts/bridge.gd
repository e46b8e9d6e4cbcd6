# Connects to the trainer, loads the level it asks for, and hands each tick to the mode it names.

const Wire = preload("wire.gd")
const Level = preload("level.gd")
const Pace = preload("pace.gd")

const PROTOCOL_VERSION = 1
const MODES = {
	"pilots": "training/pilots_mode.gd",
	"character": "training/character_mode.gd",
	"player": "player/player_mode.gd",
	"play": "playing/play_mode.gd",
	"bake": "baking/bake_mode.gd",
	"policy": "policy_mode.gd",
}

var _tree
var _folder
var _godot
var _wire
var _setup
var _level
var _mode
var _pace


func _init(tree):
	_tree = tree
	_folder = get_script().resource_path.get_base_dir() + "/"
	_godot = load(_folder + "godot%d.gd" % Engine.get_version_info().major).new()
	_wire = Wire.new(_godot)


# One physics tick. False ends the game.
func tick():
	if _level == null:
		return _shake_hands() and _load_level()
	if not _level.hold():
		return true
	if _mode == null:
		_mode = load(_folder + MODES[_setup.mode]).new(_godot, _wire, _level, _setup)
		_report({"physics": _godot.space_of(_tree.root).get_class()})
	else:  # not at once: physics on a thread of its own needs a tick to take in the mode's bodies
		_pace.keep()
		_mode.tick()
	return _wire.is_open


func _shake_hands():
	var port = int(OS.get_environment("ANNA_BRIDGE_PORT"))
	if not _wire.open(port):
		printerr("[anna] no trainer is listening on port %d (ANNA_BRIDGE_PORT)" % port)
		return false
	var token = OS.get_environment("ANNA_BRIDGE_TOKEN")
	_wire.send_message({"protocol": PROTOCOL_VERSION, "token": token, "modes": MODES.keys()})
	if _wire.receive() != Wire.MESSAGE:
		printerr("[anna] the trainer refused this game: is ANNA_BRIDGE_TOKEN that of this run?")
		return false
	_setup = _wire.message()
	var dimensions = "3d" if _setup.view.name == "3d" else "2d"
	_godot.space = load(_folder + "bodies/space_%s.gd" % dimensions).new(_godot, _setup.view)
	_pace = Pace.new(_godot, _setup)
	return true


func _load_level():
	_level = Level.new(_godot, _tree, _setup)
	var failure = _level.open()
	if failure:
		_report({"failure": failure})
	return not failure


func _report(facts):
	printerr("[anna] loaded")  # tells the trainer that it has seen all the errors of the load
	_wire.send_message(facts)
