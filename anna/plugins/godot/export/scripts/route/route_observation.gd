# What a policy of the layout `route` sees, exactly as in training.

enum { X, Y, Z, YAW, FALL_SPEED, GROUNDED, HAZARD, RAYS }  # a pilot's senses

const Model = preload("model.gd")

const SOON: float = 0.1  # seconds
const FLAT: Vector3 = Vector3(1, 0, 1)
const NO_LEAP: Array = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]


# `velocity` is what the pilot made good in its last decision, as a share of its sprint.
static func observe(senses: Array, velocity: Vector3, ahead) -> Array:
	var features: Array = []
	for at in range(RAYS, RAYS + Model.RAY_COUNT):
		features.append(2.0 * senses[at] - 1.0)
	# This turns a vector's x and z into its parts ahead and to the right.
	var sine: float = sin(senses[YAW])
	var cosine: float = cos(senses[YAW])
	var seen: Basis = Basis(Vector3(-sine, 0, cosine), Vector3(), Vector3(-cosine, 0, -sine))
	var feet: Vector3 = ahead.feet
	var first: Vector3 = seen * (ahead.first - feet)
	var second: Vector3 = seen * (ahead.second - feet)
	var third: Vector3 = seen * (ahead.third - feet)
	var goal: Vector3 = seen * (ahead.goal - feet)
	var gap: float = first.length()
	var goal_gap: float = goal.length()
	first /= gap + 0.3
	second /= second.length() + 0.3
	third /= third.length() + 0.3
	goal /= goal_gap + 0.3
	var rise: float = ahead.first.y - feet.y
	features += [first.x, first.z, second.x, second.z, third.x, third.z]
	features += [gap / (gap + 3.0), rise / (abs(rise) + 1.0)]

	var own: Vector3 = (velocity * Model.SPRINT_SPEED - ahead.drift) * FLAT
	features += _leap(senses, seen, own, ahead) if ahead.has_leap else NO_LEAP

	var skid: Vector3 = own * (own.length() / (2.0 * Model.ACCELERATION))
	var near: float = ahead.room_at(feet + own * SOON)
	var far: float = ahead.room_at(feet + own * SOON + skid)
	own = seen * own / Model.PACE
	skid = seen * skid
	skid /= skid.abs() + Vector3(1.5, 1.5, 1.5)
	var footing: float = senses[GROUNDED]
	features += [
		goal.x,
		goal.z,
		goal_gap / (goal_gap + 8.0),
		clamp(own.x, -1.0, 1.0),
		clamp(own.z, -1.0, 1.0),
		skid.x,
		skid.z,
		-1.0 if near < 0.0 else near / (near + 1.0),
		-1.0 if far < 0.0 else far / (far + 1.0),
		_squashed(-senses[FALL_SPEED], 0.25 * Model.GRAVITY),
		0.0 if footing < 0.0 else 2.0 * footing - 1.0,
		ahead.room / (ahead.room + 1.0),
		1.0 if ahead.is_aboard else 0.0,
	]
	if Model.IS_SIDE_VIEW:
		_fill_sideways(features, seen, ahead)
	return features + Model.TRAITS


# A side view has other uses for the numbers that are parts to the right.
static func _fill_sideways(features: Array, seen: Basis, ahead) -> void:
	var feet: Vector3 = ahead.feet
	features[11] = _squashed(abs(ahead.second.x - feet.x), 2.0)
	features[13] = _squashed(ahead.second.y - feet.y, 2.0)
	features[15] = _squashed(ahead.third.y - feet.y, 2.0)
	if ahead.has_leap:
		features[19] = _squashed(ahead.landing_drift.y, 2.0)
		features[23] = _squashed((seen * ahead.landing_drift).x, 2.0)
		features[28] = _squashed(ahead.take_off.y - feet.y, 2.0)
	features[32] = _squashed(ahead.goal.y - feet.y, 2.0)
	features[35] = _squashed(ahead.drift.y, 2.0)
	features[37] = _squashed((seen * ahead.drift).x, 2.0)


static func _leap(senses: Array, seen: Basis, own: Vector3, ahead) -> Array:
	var way: Vector3 = ahead.landing - ahead.feet
	var heading: Vector3 = seen * way
	var gap: float = heading.length()
	var leap: Vector3 = seen * (ahead.landing - ahead.take_off)
	leap /= leap.length() + 0.01
	var to_take_off: Vector3 = seen * (ahead.take_off - ahead.feet)

	var is_grounded: bool = senses[GROUNDED] > 0.0
	var lift: float = Model.JUMP_SPEED if is_grounded else -senses[FALL_SPEED]
	var air_jumps: float = Model.AIR_JUMPS if is_grounded else -senses[GROUNDED]
	# The flights to the landing's height: with no further jump, with one from the floor, and with all.
	var single: float = _flight_seconds(lift, 0.0, way.y)
	var none: float = _flight_seconds(0.0, 0.0, way.y) if is_grounded else single
	var longest: float = _flight_seconds(lift, air_jumps, way.y) if air_jumps > 0.0 else single
	var drift: Vector3 = ahead.landing_drift
	var lack: float = _lack(single, way, drift, own)
	var miss: Vector3 = seen * (way + (drift - own) * (single if single > 0.0 else longest))
	return [
		heading.x / (gap + 0.3),
		heading.z / (gap + 0.3),
		gap / (gap + 0.5 * Model.PACE),
		_squashed(way.y, Model.RISE + Model.STEP_HEIGHT),
		_squashed(to_take_off.dot(leap), 0.2 * Model.PACE),
		_squashed(to_take_off.z * leap.x - to_take_off.x * leap.z, 1.5),
		lack if none == single else _lack(none, way, drift, own),
		lack,
		lack if longest == single else _lack(longest, way, drift, own),
		miss.x / (abs(miss.x) + 1.5),
		miss.z / (abs(miss.z) + 1.5),
		ahead.landing_room / (ahead.landing_room + 1.0),
		ahead.shortfall / (ahead.shortfall + 2.0),
	]


# The time until a body that rises at `lift` comes down at the height `rise`, or 0 if never.
static func _flight_seconds(lift: float, air_jumps: float, rise: float) -> float:
	var rising: float = max(lift, 0.0) if air_jumps > 0.0 else lift
	var boost: float = air_jumps * Model.AIR_JUMP_SPEED
	var squared: float = rising * rising + boost * Model.AIR_JUMP_SPEED
	squared -= Model.GRAVITY * (2.0 * rise - Model.STEP_HEIGHT)
	return max((rising + boost + sqrt(squared)) / Model.GRAVITY, 0.0) if squared > 0.0 else 0.0


# By how much a flight of `seconds` falls short of the landing.
static func _lack(seconds: float, way: Vector3, drift: Vector3, own: Vector3) -> float:
	if seconds <= 0.0:
		return 1.0
	var aim: Vector3 = (way + drift * seconds) * FLAT
	var span: float = aim.length()
	var acceleration: float = Model.AIR_ACCELERATION
	var speed: float = min(aim.dot(own) / (span + 0.01), Model.SPRINT_SPEED)
	var gaining: float = min(seconds, (Model.SPRINT_SPEED - speed) / max(acceleration, 0.001))
	return _squashed(span - speed * seconds - acceleration * gaining * (seconds - gaining / 2.0), 1.5)


static func _squashed(value: float, half: float) -> float:
	return value / (abs(value) + half)
