# What the inspector shows of a brain.
extends Node

export(bool) var active = true  # off leaves its agents to the game
export(bool) var resets = true  # off never calls reset() and sets no time limit
