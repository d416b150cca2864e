-- Starts the music. If the scene before had the same track, it plays on without a break.
---@type Script
local music = { properties = { track = property.asset("Audio"), volume = 0.5 } }

function music.on_spawn(actor, level)
  local settings = music.properties
  if settings.track then audio.play_music(settings.track, settings.volume) end
end

return music
