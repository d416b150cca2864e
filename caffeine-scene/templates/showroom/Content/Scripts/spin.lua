-- Turns its entity, and so everything below it in the hierarchy.
---@type Script
local spin = {
  -- Properties are shown in the Inspector. Try changing one while the game plays.
  properties = { degrees_per_second = 15 },
}

function spin.on_tick(actor, level, dt)
  actor:rotate(0, spin.properties.degrees_per_second * dt, 0)
end

return spin
