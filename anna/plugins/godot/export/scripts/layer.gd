# One dense or convolutional layer. Its weights are held as 3×3 blocks, because the engine multiplies
# a Basis by a Vector3 in about the time that a script takes for one product.

const BAND = 24
const LEAKY_SLOPE = 0.01

var _width: int  # its outputs, or their channels
var _activation: String
var _biases = []  # one Vector3 for every three outputs
var _bands = []  # one for every BAND inputs: for every three outputs, a tile of eight blocks
var _padding = []  # zeros that fill up the last band
var _window = []  # of a convolution: where its inputs lie, from the corner
var _corners = []


# `weights` is a stream, from which the layer takes its own.
func _init(shape, weights):
	_width = shape.outputs
	_activation = shape.activation
	var inputs = int(shape.inputs)
	while (inputs + _padding.size()) % BAND:
		_padding.append(0.0)
	for _start in range(0, inputs, BAND):
		_bands.append([])
	for _row in range(0, _width, 3):
		_biases.append(_next_vector(weights))
		for band in _bands:
			band.append([])
		for start in range(0, inputs + _padding.size(), 3):
			_bands[start / BAND].back().append(_next_block(weights) if start < inputs else Basis())
	if shape.has("kernel"):
		_plan_convolution(shape.image, shape.kernel, shape.stride)


func run(inputs: Array) -> Array:
	return _activated(_convolved(inputs) if _corners else _multiplied(inputs))


# Written out for eight blocks at a time, since a loop's own steps cost more than the products do.
func _multiplied(inputs: Array) -> Array:
	var x: Array = inputs + _padding
	var sums: Array = _biases.duplicate()
	var at: int = 0
	for band in _bands:
		var a = Vector3(x[at], x[at + 1], x[at + 2])
		var b = Vector3(x[at + 3], x[at + 4], x[at + 5])
		var c = Vector3(x[at + 6], x[at + 7], x[at + 8])
		var d = Vector3(x[at + 9], x[at + 10], x[at + 11])
		var e = Vector3(x[at + 12], x[at + 13], x[at + 14])
		var f = Vector3(x[at + 15], x[at + 16], x[at + 17])
		var g = Vector3(x[at + 18], x[at + 19], x[at + 20])
		var h = Vector3(x[at + 21], x[at + 22], x[at + 23])
		at += BAND
		var row: int = 0
		for w in band:
			sums[row] += w[0] * a + w[1] * b + w[2] * c + w[3] * d + w[4] * e + w[5] * f + w[6] * g + w[7] * h
			row += 1
	var outputs: Array = []
	for sum in sums:
		outputs.append(sum.x)
		outputs.append(sum.y)
		outputs.append(sum.z)
	outputs.resize(_width)
	return outputs


func _convolved(image: Array) -> Array:
	var pixels: Array = []
	for corner in _corners:
		var patch: Array = []
		for offset in _window:
			patch.append(image[corner + offset])
		pixels.append(_multiplied(patch))
	var outputs: Array = []
	for channel in _width:
		for pixel in pixels:
			outputs.append(pixel[channel])
	return outputs


func _activated(values: Array) -> Array:
	if _activation == "tanh":  # the usual two, without a call for each value
		for at in values.size():
			values[at] = tanh(values[at])
	elif _activation == "relu":
		for at in values.size():
			if values[at] < 0.0:
				values[at] = 0.0
	elif _activation != "linear":
		var method = "_" + _activation
		for at in values.size():
			values[at] = call(method, values[at])
	return values


func _elu(x):
	return x if x > 0.0 else exp(x) - 1.0


func _leaky_relu(x):
	return x if x > 0.0 else LEAKY_SLOPE * x


func _sigmoid(x):
	return (1.0 + tanh(x / 2.0)) / 2.0


func _silu(x):
	return x * _sigmoid(x)


func _softplus(x):
	return max(x, 0.0) + log(1.0 + exp(-abs(x)))


# With formula 7.1.26 of Abramowitz and Stegun for the error function, which is good to 1.5e-7.
func _gelu(x):
	var t = 1.0 / (1.0 + 0.3275911 * abs(x) / sqrt(2.0))
	var series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
	return (x + abs(x) * (1.0 - series * exp(-x * x / 2.0))) / 2.0


# `image` is its channels, height and width.
func _plan_convolution(image, kernel, stride):
	for channel in image[0]:
		for y in kernel[0]:
			for x in kernel[1]:
				_window.append((channel * image[1] + y) * image[2] + x)
	for y in range(0, image[1] - kernel[0] + 1, stride):
		for x in range(0, image[2] - kernel[1] + 1, stride):
			_corners.append(y * image[2] + x)


func _next_block(stream):
	return Basis(_next_vector(stream), _next_vector(stream), _next_vector(stream))


func _next_vector(stream):
	return Vector3(stream.get_float(), stream.get_float(), stream.get_float())
