version = 1
project = "../.."
scene = "res://level.tscn"
view = "side"
pixels = 32
tick_rate = 60
seed = 0
stick = { left = "ui_left", right = "ui_right", forward = "", back = "", frame = "world", analog = true }
steady = true
reach = 1
reaches = [
  "Coin1",
  "Coin2",
]
# Each step: its ticks, the stick in the world, the buttons held, and where the player ends.
steps = [
  [4, [0, 0], [], [0, 0]],
  [28, [-1, 0], [], [-91.7, -0.1]],
  [24, [-1, 0], [], [-194.1, -0.1]],
  [28, [1, 0], [], [-181.3, -0.1]],
  [28, [1, 0], [], [-61.9, -0.1]],
  [12, [1, 0], [], [-10.7, -0.1]],
  [4, [1, 0], ["ui_accept"], [6.4, -22.7]],
  [4, [0, 0], ["ui_accept"], [21.3, -48]],
  [16, [1, 0], ["ui_accept"], [86, -92]],
  [4, [1, 0], [], [87.9, -88.8]],
  [4, [1, 0], ["ui_accept"], [89, -109.7]],
  [4, [0, 0], ["ui_accept"], [91.1, -134.9]],
  [4, [1, 0], [], [93.3, -146.4]],
  [4, [0, 0], [], [96.8, -149.4]],
  [16, [1, 0], [], [137.3, -104.5]],
  [4, [0.5, 0], [], [152.3, -96.1]],
]
