-- Removes a puff or sparkle once it has played.
---@type Script
local effect = {}

function effect.on_animation_end(actor, level)
  actor:destroy()
end

return effect
