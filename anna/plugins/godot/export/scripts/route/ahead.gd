# The route before a pilot, as its policy is shown it. Whatever extends this fills it in, and has `room_at`.

const Model = preload("model.gd")

const LOOK_AHEAD: int = 4  # points among which the next landing is looked for

var feet: Vector3
var goal: Vector3
var first: Vector3  # the next three points. Those on platforms are where the platforms are now.
var second: Vector3
var third: Vector3
var has_leap: bool = false
var take_off: Vector3  # of the next leap
var landing: Vector3
var landing_room: float = 0.0  # metres of free floor
var landing_drift: Vector3  # the velocity of a platform that is the landing
var shortfall: float = 0.0  # the metres that platforms are from where the leap needs them
var room: float = 0.0  # metres of free floor around the pilot
var is_aboard: bool = false
var drift: Vector3  # the velocity of the platform that the pilot is aboard

var cost: float = 0.0  # of the rest of the route, in metres
var wait: float = 0.0  # seconds that platforms may hold the pilot up
