# Reads the variables that steer the game.


static func flag(name):
	return OS.get_environment(name).to_lower() in ["1", "true"]


static func number(name, otherwise):
	var text = OS.get_environment(name)
	return float(text) if text.is_valid_float() else otherwise
