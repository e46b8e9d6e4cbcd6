# Records, tick by tick, the poses of the colliders that may turn out to be platforms.

# Colliders that have not moved yet are checked in turns, so that a huge level stays quick.
const CHECKS_PER_TICK: int = 300

var _space: Object
var _moving: Array = []  # each a collider's number, its node and its last pose
var _still: Array = []
var _turn: int = 0
var _tick: int = 0
var _vectors: Array = []


func _init(space: Object, colliders: Array) -> void:
	_space = space
	for number in colliders.size():
		var collider: Dictionary = colliders[number]
		if collider.node == null or collider.hazard or collider.role in ["loose", "area"]:
			continue
		var group: Array = _still if collider.role == "fixed" else _moving
		group.append([number, collider.node, collider.pose])


func record() -> void:
	_tick += 1
	for entry in _moving:
		_record_move(entry)
	for _check in int(min(CHECKS_PER_TICK, _still.size())):
		_turn = (_turn + 1) % _still.size()
		if _record_move(_still[_turn]):
			_moving.append(_still[_turn])
			_still[_turn] = _still.back()
			_still.pop_back()


# Five vectors for each move since the last call: the collider's number and the tick, then its pose.
func take() -> Array:
	var vectors: Array = _vectors
	_vectors = []
	return vectors


func _record_move(entry: Array) -> bool:
	if not is_instance_valid(entry[1]) or not entry[1].is_inside_tree():
		return false
	var pose = _space.pose_of(entry[1])
	if pose == entry[2]:
		return false
	entry[2] = pose
	_vectors.append(Vector3(entry[0], _tick, 0))
	for vector in [pose.basis.x, pose.basis.y, pose.basis.z, pose.origin]:
		_vectors.append(vector)
	return true
