extends AnimatableBody3D
# Goes as far as `travel` and back, and slows down at each end.

@export var travel: Vector3 = Vector3()
@export var seconds: float = 5.0

var _start: Vector3
var _time: float = 0.0


func _ready() -> void:
	_start = transform.origin


func _physics_process(delta: float) -> void:
	_time += delta
	transform.origin = _start + travel * (1 - cos(TAU * _time / seconds)) / 2
