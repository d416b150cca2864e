-- Hurts whatever enters this entity's trigger. Scripts with no `hurt` function ignore the message.
---@type Script
local hazard = {}

function hazard.on_trigger(actor, level, other)
  other:send("hurt")
end

return hazard
