# What godot.gd has in both generations.
extends "spelling.gd"


func merged(defaults, chosen):
	var options = defaults.duplicate()
	for key in chosen:
		options[String(key)] = chosen[key]
	return options


# The node and all below it, in the order of the tree.
func family(node, found = null):
	found = [] if found == null else found
	found.append(node)
	for child in node.get_children():
		family(child, found)
	return found


func agents_in(root):
	var agents = []
	for node in family(root):
		if "_anna" in node:
			agents.append(node)
	return agents
