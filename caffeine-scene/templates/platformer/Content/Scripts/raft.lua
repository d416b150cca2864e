-- Glides away and back. Its body is kinematic, so it carries whoever stands on it.
---@type Script
local raft = {
  properties = { travel = vec2(96, 0), round_trip_seconds = 5 },
  state = { seconds = 0 },
}
local settings, state = raft.properties, raft.state

function raft.on_spawn(actor, level)
  state.home = vec2(actor:get_position())
end

function raft.on_tick(actor, level, dt)
  state.seconds = state.seconds + dt
  -- A cosine slows it down at each end, which leaves time to step on and off.
  local angle = 2 * math.pi * state.seconds / math.max(settings.round_trip_seconds, 0.1)
  actor:set_position(state.home + settings.travel * ((1 - math.cos(angle)) / 2))
end

return raft
