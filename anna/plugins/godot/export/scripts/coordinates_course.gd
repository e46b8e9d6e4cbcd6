# The course of a model that knows its level by world coordinates. The route's course has the same members.

const Model = preload("model.gd")
const NavigationTask = preload("navigation.gd")

const CELL: float = 2.0  # metres

var is_sure: bool = true  # the goal is where the target is now
var bottom: float = -INF  # the height below which it has left the level
var milestone: Vector3  # a new value means progress. With no route to measure, new ground has to do.
var wait: float = Model.LONGEST_CYCLE  # seconds that a platform may hold it up
var has_leap: bool = false  # in sight, or under way

var _sight
var _goal: Vector3


func attach(sight, _offset: Vector3) -> void:
	_sight = sight


func drop_map() -> bool:
	return false


func is_following(_points: Array) -> bool:
	return false


func follow(_points: Array) -> void:
	pass


func goal_of(point: Vector3, _followed: Node, depth: float) -> Vector3:
	_goal = _sight.floor_below(point, depth)
	return _goal


func counts_as_arrival(_pilot) -> bool:
	return true


func observe(senses: Array, velocity: Vector3, _seconds: float) -> Array:
	milestone = (Vector3(senses[0], senses[1], senses[2]) / CELL).floor()
	return NavigationTask.observe(senses, _goal, velocity)
