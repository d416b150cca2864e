-- Ends the level.
local score = require("lib.score")

---@type Script
local flag = {
  properties = { next_scene = "Scenes/Ending.caffeine.scene", points = 100 },
  state = { is_reached = false },
}

function flag.on_trigger(actor, level, other)
  if other.name ~= "Hero" or flag.state.is_reached then return end
  flag.state.is_reached = true
  other:send("celebrate")
  score.add(flag.properties.points)
  audio.play("Content/Sounds/fanfare.wav")

  local x, y = actor:get_world_position()
  for _ = 1, 8 do
    level:spawn("Content/Prefabs/Sparkle.caffeine.prefab", x + math.random(-24, 24), y + math.random(20, 56))
    wait(0.15)
  end
  level:broadcast("go_to", flag.properties.next_scene)
end

return flag
