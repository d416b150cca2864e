-- Slides clouds or water along. Their Parallax repeats them, so they never run out.
---@type Script
local drift = { properties = { speed = -3 } }

function drift.on_tick(actor, level, dt)
  actor:translate(drift.properties.speed * dt, 0)
end

return drift
