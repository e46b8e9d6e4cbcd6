# What an agent's script extends. The script defines:
#
#     func declare():            # once: its senses and actions, with the sense_ and action_ functions below
#     func reset():              # begin an episode, drawing on `random`
#     func observe():            # return a value for each vector and choice that it declared, by name
#     func act(action, delta):   # every physics tick, with the latest decision
#
# It may also define:
#
#     func allowed_actions():    # by discrete action, whether each option is open now
#     func human_action():       # what the person at the keys does, for `anna record`
#     func scripted_action():    # what a script of yours would do, as an opponent or for a recording
#
# None of them is called unless something drives the agent.
extends Node

const _Role = preload("role.gd")
const _Rays = preload("rays.gd")
const _Camera = preload("camera.gd")
const _Grid = preload("grid.gd")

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


# A grid of cells around a 2D or 3D node. grid.gd lists the options.
func sense_grid(sense: String, origin, options = {}) -> void:
	if _anna.can_mount(sense, origin, options, _Grid.OPTIONS):
		var grid = _Grid.new(origin, options)
		_anna.add_sense(sense, "vector", grid.shape, grid)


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


# Agents that name the same policy share a network. Others may have other senses and actions.
func declare_policy(policy_name) -> void:
	_anna.policy = str(policy_name)


# Teams play against each other: the winners call succeed(), and the losers fail().
func declare_team(team_name) -> void:
	_anna.team = str(team_name)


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


# This episode's value from [godot.ranges], a value from [godot.parameters], or else the default.
func parameter(key, default):
	if _anna.ranges != null and _anna.ranges.has(String(key)):
		return _anna.ranges.value(String(key), default)
	var link = get_node_or_null("/root/AnnaLink")
	return default if link == null else link.parameter(key, default)
