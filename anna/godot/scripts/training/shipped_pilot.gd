# An exported navigator in a pilot's place. It takes no controls, and is only placed, aimed and watched.

var feet = Vector3()
var yaw = 0.0
var hazard = false

var _rig
var _node
var _dt


func _init(godot, rig, level, setup, row):
	_rig = rig
	_dt = 1.0 / setup.tick_rate
	_node = godot.make("Node3D")
	_node.set_script(load(setup.shipped.node))
	_node.policy.sample = setup.shipped.sample
	_node.policy.set_seed(int(setup.shipped.seed) + row)
	_node.set("_turn", -1)  # it decides when the model would. An older export has no turns.
	level.stage.add_child(_node)
	_node.set_physics_process(false)  # it must stand still while its episode no longer counts


func place(at, facing):
	_node.stop()
	_node.teleport(_rig.space.outward(at), facing)
	hazard = false
	_watch()


func aim(goal):
	_node.set_target(_rig.space.outward(goal))


func tick(_forward, _right, _turn, _jump):
	_node.advance(_dt)
	_watch()
	hazard = hazard or (_rig.has_hazards and _rig.touches_hazard(feet))


func sense(row):
	for value in [feet.x, feet.y, feet.z, yaw, -_rig.space.inward(_node.velocity).y, _node.is_on_floor(), hazard]:
		row.append(float(value))
	_rig.look(feet, yaw, row)


func _watch():
	feet = _rig.space.origin_of(_node)
	yaw = _node._pilot.yaw
