-- Gives points to the hero who touches it.
local score = require("lib.score")

---@type Script
local coin = { properties = { points = 10 } }

function coin.on_trigger(actor, level, other)
  if other.name ~= "Hero" then return end
  score.add(coin.properties.points)
  audio.play("Content/Sounds/coin.wav")
  level:spawn("Content/Prefabs/Sparkle.caffeine.prefab", actor:get_world_position())
  actor:destroy()
end

return coin
