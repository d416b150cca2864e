-- Starts a new game on a click, or on the "confirm" action: Enter, Space or a gamepad's button.
local score = require("lib.score")

---@type Script
local button = { properties = { first_level = "Scenes/Level1.caffeine.scene" } }

function button.on_click(actor, level)
  score.reset()
  audio.play("Content/Sounds/chime.wav")
  level:broadcast("go_to", button.properties.first_level)
end

function button.on_tick(actor, level, dt)
  if input.pressed("confirm") then button.on_click(actor, level) end
end

return button
