-- Flies in a circle about its parent's origin, bobbing up and down.
---@type Script
local mover = {
  properties = { radius = 1.9, height = 1.3, bob = 0.3, seconds_per_lap = 8 },
  -- State is kept when this file is saved while the game plays.
  state = { angle = 0 },
}

function mover.on_tick(actor, level, dt)
  local settings, state = mover.properties, mover.state
  state.angle = state.angle + 2 * math.pi * dt / math.max(settings.seconds_per_lap, 0.1)
  actor:set_position(
    settings.radius * math.cos(state.angle),
    settings.height + settings.bob * math.sin(3 * state.angle),
    settings.radius * math.sin(state.angle)
  )
end

return mover
