# Notices that a navigator has fallen out of the level, or gets nowhere.

const LONGEST_FALL: float = 100.0  # metres
const STEP: float = 0.5  # metres that it must have moved for any progress to count
const ELSEWHERE: float = 2.0  # metres that a goal moves before the way there is a new one
const CELL: float = 2.0  # metres
const MEMORY: float = 1.5  # times its patience, for which ground stays trodden

var _top: float = -INF  # the greatest height since it last stood
var _milestones: Dictionary = {}
var _goal: Vector3
var _progressed_at: Vector3
var _seconds: float = 0.0  # since then
var _clock: float = 0.0
var _goal_moved_at: float = -INF
var _trodden: Dictionary = {}  # when it was last in each cell


# Being under `bottom` counts only after a drop of `least` metres, as the game may have put it there.
func has_fallen(height: float, is_grounded: bool, bottom: float, least: float) -> bool:
	_top = height if is_grounded or height > _top else _top
	return _top - height > (least if height < bottom else LONGEST_FALL)


func forget_fall() -> void:
	_top = -INF


func forget_progress() -> void:
	_milestones.clear()
	_trodden.clear()
	_seconds = 0.0


# True once for every `patience` seconds in which it has passed no new milestone.
func is_stuck(feet: Vector3, goal: Vector3, milestone, seconds: float, patience: float) -> bool:
	_clock += seconds
	_seconds += seconds
	if goal.distance_to(_goal) > ELSEWHERE:
		_goal = goal
		_goal_moved_at = _clock
		_milestones.clear()
	var is_circling: bool = _is_circling(feet, goal, patience)
	if not (is_circling or _milestones.has(milestone)) and feet.distance_to(_progressed_at) > STEP:
		_milestones[milestone] = true
		_progressed_at = feet
		_seconds = 0.0
	if _seconds < patience:
		return false
	_seconds = 0.0
	return true


# All milestones are new while the goal moves, so then it takes new ground, or keeping close.
func _is_circling(feet: Vector3, goal: Vector3, patience: float) -> bool:
	if _clock - _goal_moved_at > patience / 2.0:
		return false
	var cell: Vector3 = (feet / CELL).floor()
	var is_trodden: bool = _clock - _trodden.get(cell, -INF) < MEMORY * patience
	_trodden[cell] = _clock
	return is_trodden and feet.distance_to(goal) > 2.0 * ELSEWHERE
