-- Writes the best score into this entity's Text. At the end of a game it adds that game's, and keeps a record.
local score = require("lib.score")

---@type Script
local results = { properties = { ends_game = true } }

function results.on_spawn(actor, level)
  local best = "Best " .. score.best
  if results.properties.ends_game then
    local verdict = score.save_if_best() and "A new record!" or best
    actor.Text.text = "Score " .. score.points .. "\n" .. verdict
  else
    actor.Text.text = score.best > 0 and best or ""
  end
end

return results
