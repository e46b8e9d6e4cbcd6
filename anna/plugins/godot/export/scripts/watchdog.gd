# Notices that a navigator has fallen out of the level, or gets nowhere.

const LONGEST_FALL: float = 100.0  # metres
const STEP: float = 0.5  # metres that it must have moved for any progress to count
const ELSEWHERE: float = 2.0  # metres that a goal moves before the way there is a new one

var _top: float = -INF  # the greatest height since it last stood
var _milestones: Dictionary = {}
var _goal: Vector3
var _progressed_at: Vector3
var _seconds: float = 0.0  # since then


# Being under `bottom` counts only after a drop of `least` metres, as the game may have put it there.
func has_fallen(height: float, is_grounded: bool, bottom: float, least: float) -> bool:
	_top = height if is_grounded or height > _top else _top
	return _top - height > (least if height < bottom else LONGEST_FALL)


func forget_fall() -> void:
	_top = -INF


func forget_progress() -> void:
	_milestones.clear()
	_seconds = 0.0


# True once for every `patience` seconds in which it has passed no new milestone.
func is_stuck(feet: Vector3, goal: Vector3, milestone, seconds: float, patience: float) -> bool:
	if goal.distance_to(_goal) > ELSEWHERE:
		_goal = goal
		_milestones.clear()
	_seconds += seconds
	if not _milestones.has(milestone) and feet.distance_to(_progressed_at) > STEP:
		_milestones[milestone] = true
		_progressed_at = feet
		_seconds = 0.0
	if _seconds < patience:
		return false
	_seconds = 0.0
	return true
