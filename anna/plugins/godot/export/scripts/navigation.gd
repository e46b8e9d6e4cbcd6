# What the navigating policy sees, and what its actions mean, exactly as in training.

const Model = preload("model.gd")

enum { X, Y, Z, YAW, FALL_SPEED, GROUNDED, HAZARD, RAYS }  # a pilot's senses

const OWN_WAVES = [[X, 128], [Z, 128], [X, 40], [Z, 40], [X, 16], [Z, 16], [Y, 16]]  # axis, metres
const GOAL_WAVES = [[X, 128], [Z, 128], [X, 40], [Z, 40], [Y, 16]]


# `velocity` is what the pilot made good in its last decision, as a share of its sprint.
static func observe(senses: Array, goal: Vector3, velocity: Vector3) -> Array:
	var feet = Vector3(senses[X], senses[Y], senses[Z])
	var yaw = senses[YAW]
	var angles = [atan2(feet.x - goal.x, feet.z - goal.z) - yaw, yaw]
	for wave in OWN_WAVES:
		angles.append(feet[wave[0]] * TAU / wave[1])
	for wave in GOAL_WAVES:
		angles.append(goal[wave[0]] * TAU / wave[1])

	var features = []
	for at in range(RAYS, RAYS + Model.BODY.rays.size()):
		features.append(2.0 * senses[at] - 1.0)
	for angle in angles:
		features.append(sin(angle))
	for angle in angles:
		features.append(cos(angle))
	var to_goal = goal - feet
	features.append(2.0 * tanh(Vector2(to_goal.x, to_goal.z).length() / 20.0) - 1.0)
	features.append(to_goal.y / 4.0)
	features.append(-sin(yaw) * velocity.x - cos(yaw) * velocity.z)
	features.append(cos(yaw) * velocity.x - sin(yaw) * velocity.z)
	features.append(-senses[FALL_SPEED] / 10.0)
	features.append(0.0 if senses[GROUNDED] < 0.0 else 2.0 * senses[GROUNDED] - 1.0)
	for at in features.size():
		features[at] = clamp(features[at], -1.0, 1.0)
	return features


# The pilot's speeds forward and to the right, its turn to the left, and whether it jumps.
static func controls(action) -> Array:
	if action is int:
		return Model.MOVES[action]
	var forward = Model.SPRINT_SPEED if action[0] > 0.0 else Model.WALK_SPEED
	var pace = Vector2(action[0] * forward, action[1] * Model.WALK_SPEED)
	pace /= max(1.0, pace.length() / max(Model.SPRINT_SPEED, Model.WALK_SPEED))
	return [pace.x, pace.y, action[2] * Model.TURN_SPEED, float(action[3] > 0.5)]


# Makes the turn a yaw to face, and lets go of a spent jump, so that every landing is sensed.
static func for_2d_pilot(wanted: Array, senses: Array) -> Array:
	var may_jump: bool = senses[GROUNDED] != 0.0 or senses[FALL_SPEED] < 0.0
	return [wanted[0], wanted[1], wanted[2] + senses[YAW], wanted[3] if may_jump else 0.0]
