---@type Script
local script = {
  -- Shown in the Inspector, and saved with each entity.
  properties = { speed = 120 },
  -- Kept when this file is reloaded.
  state = {},
}

function script.on_spawn(actor, level)
end

function script.on_tick(actor, level, dt)
  local step = script.properties.speed * dt
  actor:translate(input.axis("move_x") * step, input.axis("move_y") * step, 0)
end

return script
