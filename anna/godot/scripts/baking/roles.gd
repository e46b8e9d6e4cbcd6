# Says how a collider can be expected to move, from what kind of node it is.

const CHARACTER_PARTS: Array = ["Skeleton3D", "NavigationAgent3D"]
const UPRIGHT: float = 0.9  # the cosine of a capsule's lean

var _godot: Object
var _level: Object
var _loose: Dictionary = {}  # by node: whether it is a loose body, or hangs under one


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_level = level


# "loose", "animatable" or "fixed"; or "kinematic" for a character body that may be a lift.
func of(node: Node) -> String:
	if _is_loose(node):
		return "loose"
	if _godot.is_animatable(node):
		return "animatable"
	return "kinematic" if _godot.is_a(node, "CharacterBody3D") else "fixed"


func _is_loose(node: Node) -> bool:
	if node == null:
		return false
	if not _loose.has(node):
		var is_body: bool = _godot.is_loose(node) or _godot.is_a(node, "PhysicalBone3D")
		_loose[node] = is_body or _is_character(node) or _is_loose(node.get_parent())
	return _loose[node]


func _is_character(node: Node) -> bool:
	if not _godot.is_a(node, "CharacterBody3D") or _godot.is_animatable(node):
		return false
	if _godot.space.IS_2D:  # where a foe may well never ask for the floor
		return _has_character_parts(node) or _calls(node.get_script(), "move_and_slide")
	for child in node.get_children():
		if _is_upright_capsule(child):
			return true
	return _has_character_parts(node) or _calls(node.get_script(), "is_on_floor")


func _is_upright_capsule(node: Node) -> bool:
	if not _godot.is_a(node, "CollisionShape3D") or node.shape == null:
		return false
	if not _godot.is_a(node.shape, "CapsuleShape3D"):
		return false
	var axis: int = _godot.measure_capsule(node.shape)[2]
	return abs(node.global_transform.basis[axis].normalized().y) > UPRIGHT


# The parts of a body that rides on this one do not count.
func _has_character_parts(node: Node) -> bool:
	for child in node.get_children():
		for type in CHARACTER_PARTS:
			if _godot.is_a(child, type):
				return true
		if not _level.is_collider(child) and _has_character_parts(child):
			return true
	return false


func _calls(script: Script, method: String) -> bool:
	if script == null:
		return false
	return method in script.source_code or _calls(script.get_base_script(), method)
