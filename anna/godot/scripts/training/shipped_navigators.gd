# Exported navigators on the bodies of character_mode.gd, each added as a game would. They sense, decide and
# steer in their own ticks, and the mode's characters only watch.

var _godot
var _shipped
var _script
var _nodes = {}  # by character
var _episodes = 0


func _init(godot, shipped):
	_godot = godot
	_shipped = shipped
	_script = load(shipped.node)


func mount(character):
	var node = _godot.make("Node3D")
	node.set_script(_script)
	node._stands_back = false
	node.set("_turn", -1)  # it decides when the model would. An older export has no turns.
	node.policy.sample = _shipped.sample
	node.policy.set_seed(int(_shipped["seed"]) + _episodes)
	character.body.add_child(node)
	node.teleport(_godot.space.outward(character.feet), character.yaw)
	_nodes[character] = node
	_episodes += 1


func aim(character, goal):
	_nodes[character].set_target(_godot.space.outward(goal))


func watch(character):
	if character.is_present() and not character.turns_itself:
		character.yaw = _nodes[character]._pilot.yaw
