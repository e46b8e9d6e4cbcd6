# A game's own use of a character's navigator. It prints what became of the character.

const ACTIONS = ["move_left", "move_right", "move_forward", "move_back", "sprint", "jump"]

var _events = []
var _ticks = 0
var _held = {}
var _report = {}
var _navigator


func _ready():
	_navigator = $Player/Navigator
	$Player.add_collision_exception_with($Player/CameraPivot/Shield)
	for event in ["target_reached", "gave_up"]:
		listen(_navigator, event, [event])
	_navigator.set_target(Vector3(8, 0, 6))
	$Stray.set_target(Vector3())


func _physics_process(_delta):
	_ticks += 1
	match _ticks:
		240:
			_report["arrived"] = _feet()
			_held["arrived"] = _pressed()
			_navigator.teleport(Vector3(-5, 0, 0), PI / 2)
			_navigator.set_target(Vector3(-18, 0, 0))
		280:
			_report["speed"] = _navigator.velocity.length()
			_report["on_floor"] = _navigator.is_on_floor()
			_held["going"] = _pressed()
			get_tree().paused = true
			_held["paused"] = _pressed()
			get_tree().paused = false
		285:
			_held["resumed"] = _pressed()
			_navigator.stop()
			_held["stopped"] = _pressed()
			Input.action_press("move_back")
		295:
			_held["by_hand"] = _pressed()
			Input.action_release("move_back")
			_navigator.give_up_after = 0.5
			_navigator.set_target(Vector3(18, 0, 0))
		340:
			_held["gave_up"] = _pressed()
			_navigator.give_up_after = 0.0
			_navigator.teleport(Vector3(), 0.0)
			_navigator.set_target(Vector3(0, 0, -18))
		360:
			_held["again"] = _pressed()
			_navigator.queue_free()
		362:
			_held["freed"] = _pressed()
			_report["held"] = _held
			_report["events"] = _events
			print("REPORT ", json(_report))
			get_tree().quit()


func _on_event(event):
	_events.append(event)


func _feet():
	var feet = $Player.global_transform.origin
	return [feet.x, feet.z]


func _pressed():
	var pressed = []
	for action in ACTIONS:
		if Input.is_action_pressed(action):
			pressed.append(action)
	return pressed
