# Feels out the floor with rays, where there is no map.

const Model = preload("model.gd")

const PROBE: float = 0.4  # metres between two rays
const FLAT: Vector3 = Vector3(1, 0, 1)

var _sight
var _knee: Vector3 = Vector3.UP * 1.3 * Model.BODY.step_height
var _slope: float = tan(acos(Model.BODY.min_floor_normal))


func _init(sight) -> void:
	_sight = sight


# The floor under a point of a path, which a navigation mesh leaves a little above or below it.
func grounded(point: Vector3) -> Vector3:
	var ground = _sight.floor_within(point, Model.BODY.height / 2.0, Model.BODY.height)
	return point if ground == null else ground


# The floor at `to`, if one step from the floor at `from` leads there. Otherwise null.
func step(from: Vector3, to: Vector3):
	var way: Vector3 = (to - from) * FLAT
	var climb: float = max(Model.BODY.step_height, _slope * way.length()) + 0.05
	var ground = _sight.floor_within(from + way, climb, climb)
	return ground if ground != null and _sight.is_clear(from + _knee, ground + _knee) else null


# The floor along a straight line, from `from` for as far as it can be walked.
func walk(from: Vector3, to: Vector3) -> Array:
	var count: int = int(ceil(((to - from) * FLAT).length() / PROBE))
	var floors: Array = [from]
	for number in count:
		var ground = step(floors.back(), from + (to - from) * (number + 1.0) / count)
		if ground == null:
			break
		floors.append(ground)
	return floors


func arrives(floors: Array, to: Vector3) -> bool:
	var way: Vector3 = to - floors.back()
	return (way * FLAT).length() < PROBE / 2.0 and abs(way.y) <= Model.BODY.step_height + 0.05


# Whether a jump could pass over whatever lies between two points. If not, the way is around it.
func is_open_above(from: Vector3, to: Vector3) -> bool:
	var top: Vector3 = from + _knee + Vector3.UP * min(Model.RISE, max(to.y - from.y, Model.BODY.height / 2.0))
	return _sight.is_clear(top, Vector3(to.x, max(top.y, to.y + _knee.y), to.z))
