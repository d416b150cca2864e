-- Shows the score, and goes back to the title screen on Escape.
local score = require("lib.score")

---@type Script
local hud = { properties = { title_scene = "Scenes/Main.caffeine.scene" } }

function hud.on_tick(actor, level, dt)
  actor:find_child("Score").Text.text = tostring(score.points)
  actor:find_child("Best").Text.text = "Best " .. score.best
  if input.pressed("pause") then level:broadcast("go_to", hud.properties.title_scene) end
end

return hud
