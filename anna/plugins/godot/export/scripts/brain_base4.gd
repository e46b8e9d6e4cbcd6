# What the inspector shows of a brain.
extends Node

## Off leaves its agents to the game.
@export var active: bool = true
## Plays episode after episode, as in training. Off never calls reset() and sets no time limit.
@export var resets: bool = true
