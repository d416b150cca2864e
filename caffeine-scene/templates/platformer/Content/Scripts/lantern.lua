-- A checkpoint: a hero who is hurt comes back to the lantern that was lit last.
---@type Script
local lantern = {}

function lantern.on_trigger(actor, level, other)
  if other.name ~= "Hero" or actor:is_playing("lit") then return end
  actor:play("lit")
  actor:play_sound()
  other:send("set_checkpoint", actor:get_world_position())
end

return lantern
