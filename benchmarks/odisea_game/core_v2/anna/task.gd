# Reach the target. The observation, the actions and the endings are Odisea's; the shaping is a short form.

const Env = preload("env.gd")

const RAY_LENGTH = 20.0
const CLAMP = 3.2
const GRACE_FRAMES = 10
const STUCK_FRAMES = 24 + 120
const FINAL_REWARDS = {"running": 0, "success": 100, "timeout": -24, "fall": -100, "wall_stuck": -100}
# For each action: strafe, forward, jump.
const MOVES = [[0, 0, 0], [0, 1, 0], [0, 1.8, 0], [0, 1, 1], [-1, 0, 0], [1, 0, 0], [-1, 0, 1], [1, 0, 1]]

var _player
var _target
var _legacy = Env.flag("ANNA_RL_LEGACY_FAST_MODE")
var _reports_height
var _limit = max(100, Env.number("ANNA_RL_MAX_STEPS", 1500))
var _time_penalty = Env.number("ANNA_RL_TIME_PENALTY", -0.1)
var _spawn = Vector3(Env.number("ANNA_RL_SPAWN_X", 0), Env.number("ANNA_RL_SPAWN_Y", 2), Env.number("ANNA_RL_SPAWN_Z", 0))
var _radii = [max(4, Env.number("ANNA_RL_TARGET_RADIUS_MIN", 5)), Env.number("ANNA_RL_TARGET_RADIUS_MAX", 20)]

var _frames = 0
var _stuck = 0
var _distance = 0.0
var _start_height = 0.0


func _init(level, late):
	_player = level.get_node_or_null("Player")
	_target = level.get_node("RL_Target")
	_reports_height = late and _legacy
	randomize()
	if OS.has_environment("STAND_IN_SEED"):  # for anna's tests: the real game has nothing like it
		seed(int(OS.get_environment("STAND_IN_SEED")))


func reset():
	if _player:
		_player.place(_dropped(_spawn), rand_range(-PI, PI))
		var offset = Vector3.FORWARD.rotated(Vector3.UP, rand_range(-PI, PI)) * rand_range(_radii[0], _radii[1])
		_target.translation = _dropped(_spawn + offset)
		_start_height = _player.translation.y
	_frames = 0
	_stuck = 0
	var first = frame()
	first.reward = 0
	first.done = false
	first.done_reason = "running"
	return first


# No action turns: the player aims at the target by itself, and holds back until it faces it.
func act(action):
	if not _player or action < 0 or action >= MOVES.size():
		return
	var bearing = _bearing()
	if abs(bearing) > 0.03:
		_player.aim += clamp(bearing * PI, -0.1, 0.1)
	var move = MOVES[action]
	var throttle = 1.0 if abs(bearing) <= 0.1 else max(0.18, 1 - 2 * abs(bearing))
	_player.steer(Vector3(move[0], 0, -move[1] * throttle), move[2] == 1)


func frame():
	if not _player:
		return {"obs": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], "reward": 0, "done": true, "done_reason": "invalid_player"}
	_frames += 1
	var distance = _player.translation.distance_to(_target.translation)
	var speed = Vector2(_player.velocity.x, _player.velocity.z).length()
	var on_wall = _player.is_on_wall()
	_stuck = _stuck + 1 if on_wall and speed < 0.12 else 0
	var shaping = _time_penalty + 14 * (_distance - distance) - 0.04 * int(on_wall)
	_distance = distance
	var reason = _ending()
	var reward = clamp(shaping, -CLAMP, CLAMP) + FINAL_REWARDS[reason]
	return {"obs": _observe(), "reward": reward, "done": reason != "running", "done_reason": reason}


func _ending():
	if _distance < 2:
		return "success"
	if _frames >= _limit and not _legacy:
		return "timeout"
	if _frames > GRACE_FRAMES and _player.translation.y < _start_height - 3.5:
		return "fall"
	return "wall_stuck" if _stuck >= STUCK_FRAMES else "running"


func _observe():
	var basis = _player.transform.basis
	var eye = _player.translation + Vector3.UP
	var obs = []
	for ray in 8:
		var hit = _cast(eye, eye - basis.z.rotated(Vector3.UP, ray * PI / 4) * RAY_LENGTH)
		obs.append(eye.distance_to(hit.position) / RAY_LENGTH if hit else 1.0)
	var velocity = basis.xform_inv(_player.velocity) / 20
	obs += [min(1, _distance / 50), _bearing(), clamp(velocity.x, -1, 1), clamp(velocity.z, -1, 1)]
	if _reports_height:
		obs.append(clamp(_player.translation.y / 10, 0, 1))
	return obs


func _bearing():
	var to_target = _target.translation - _player.translation
	return wrapf(atan2(-to_target.x, -to_target.z) - _player.aim, -PI, PI) / PI


func _dropped(point):
	var hit = _cast(point + Vector3.UP * 10, point + Vector3.DOWN * 10)
	return hit.position + Vector3.UP * 0.32 if hit else point


func _cast(from, to):
	return _player.get_world().direct_space_state.intersect_ray(from, to, [_player])
