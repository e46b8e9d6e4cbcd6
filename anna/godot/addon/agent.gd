# What an agent's script extends. The script defines:
#
#     func declare():            # once: its senses and actions, with the sense_ and action_ functions below
#     func reset():              # begin an episode, drawing on `random`
#     func observe():            # return a value for each vector and choice that it declared, by name
#     func act(action, delta):   # every physics tick, with the latest decision
#
# None of them is called unless something drives the agent.
extends Node

const _Role = preload("role.gd")
const _Rays = preload("rays.gd")
const _Camera = preload("camera.gd")

# Set these three in declare().
var independent = false  # copies of the scene would not affect each other, so anna may make many
var copy_spacing = 0.0  # set the copies this far apart in one world; 0 gives each a world of its own
var episode_seconds = 30.0  # an episode is truncated after this long; 0 never does

var random: RandomNumberGenerator = RandomNumberGenerator.new()  # seeded by the trainer
var metrics: Dictionary = {}  # numbers by name: reported when an episode ends, and then cleared

var _anna = _Role.new(self)


# Numbers, best between -1 and 1. A Vector2 counts as two of them and a Vector3 as three.
func sense_vector(sense, size = 1):
	_anna.add_sense(sense, "vector", [size], null)


# One of `count` cases, from 0.
func sense_choice(sense, count):
	_anna.add_sense(sense, "choice", [count], null)


# A fan of rays from a 2D or 3D node. rays.gd lists the options.
func sense_rays(sense, origin, options = {}):
	if _anna.can_mount(sense, origin, options, _Rays.OPTIONS):
		var rays = _Rays.new(origin, options)
		_anna.add_sense(sense, "vector", rays.shape, rays)


# What a camera at a 2D or 3D node sees. camera.gd lists the options.
func sense_camera(sense, origin, options = {}):
	if _anna.can_mount(sense, origin, options, _Camera.OPTIONS):
		var camera = _Camera.new(origin, options)
		_anna.add_sense(sense, "image", camera.shape, camera)


# act() is given a whole number from 0 to `count` - 1.
func action_discrete(action, count):
	_anna.add_action(action, "discrete", count)


# act() is given a number from -1 to 1, or an array of `size` of them.
func action_continuous(action, size = 1):
	_anna.add_action(action, "continuous", size)


func add_reward(amount):
	_anna.add_reward(amount)


# These four end the episode. The first call of an episode decides how.
func succeed():
	_anna.end(_Role.SUCCEEDED)


func fail():
	_anna.end(_Role.FAILED)


func terminate():
	_anna.end(_Role.TERMINATED)


# Cut short: the task could have gone on.
func truncate():
	_anna.end(_Role.TRUNCATED)


# Whether a trainer or a policy plays this agent.
func is_driven():
	return _anna.driver != null


# A value from [godot.parameters], or else the default.
func parameter(key, default):
	var link = get_node_or_null("/root/AnnaLink")
	return default if link == null else link.parameter(key, default)
