# Where a target that may be moving stands. While it jumps, that is where it last stood: the floor under it
# may be the bottom of a pit.

const Model = preload("model.gd")

const STEP_SECONDS: float = float(Model.ACTION_REPEAT) / Model.TICK_RATE
const LEVEL: float = 0.02  # metres. Nothing that jumps keeps its height this well for HOVERING seconds.
const HOVERING: float = 0.25
const LONGEST_FLIGHT: float = 4.0  # seconds
const ANOTHER: float = 3.0  # metres between two points that are not the same moving target

var goal = null  # none until it has first stood
var is_settled: bool = false  # it is at `goal` now
var has_floor: bool = false  # at `goal`

var _followed: int = -1  # the node's id, or 0 for a point
var _point: Vector3
var _lift: float = INF  # of its origin above the floor that it stands on
var _level: float = 0.0  # a height that it has kept
var _level_seconds: float = 0.0
var _flight_seconds: float = 0.0


# Call it once for each decision. `ground` is the floor under `point`, or null.
func watch(point: Vector3, followed: Node, ground) -> void:
	var id: int = followed.get_instance_id() if followed else 0
	if id != _followed or (id == 0 and point.distance_to(_point) > ANOTHER):
		goal = null
		_lift = INF
		_level = INF
		_flight_seconds = 0.0
	_followed = id
	_point = point
	_level_seconds += STEP_SECONDS
	_flight_seconds += STEP_SECONDS
	if abs(point.y - _level) > LEVEL:
		_level = point.y
		_level_seconds = 0.0

	var gap: float = INF if ground == null else point.y - ground.y
	var is_down: bool = ground != null and gap <= _lift + Model.BODY.step_height
	var stands: bool = followed != null and followed.has_method("is_on_floor") and followed.is_on_floor()
	is_settled = is_down or stands or _level_seconds >= HOVERING or _flight_seconds >= LONGEST_FLIGHT
	if not is_settled:
		return
	has_floor = ground != null
	goal = ground if has_floor and gap > Model.BODY.step_height else point
	if is_down or stands or _level_seconds >= HOVERING:
		_flight_seconds = 0.0
	if has_floor and (is_down or not stands):  # one that stands on an edge may be over a lower floor
		_lift = min(_lift, gap) if is_down else gap
	elif stands and _lift < INF:
		goal = point + Vector3.DOWN * _lift
		has_floor = false
