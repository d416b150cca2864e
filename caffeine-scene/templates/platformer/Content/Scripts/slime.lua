-- Paces to and fro. It hurts the hero, unless the hero comes down on top of it.
local score = require("lib.score")

---@type Script
local slime = {
  properties = { speed = 22, range = 24, points = 50, bounce_speed = 260 },
  state = { direction = -1 },
}
local settings, state = slime.properties, slime.state

function slime.on_spawn(actor, level)
  state.home = actor:get_position()
end

function slime.on_tick(actor, level, dt)
  if state.is_flat then return end
  local strayed = actor:get_position() - state.home
  if strayed * state.direction >= settings.range then state.direction = -state.direction end
  actor:translate(state.direction * settings.speed * dt, 0)
  actor.SpriteRenderer.flipX = state.direction < 0
end

function slime.on_trigger(actor, level, other)
  if other.name ~= "Hero" or state.is_flat or not other:get_state().in_control then return end
  local _, rise = other:get_velocity()
  if rise >= 0 then return other:send("hurt") end

  state.is_flat = true
  other:send("bounce", settings.bounce_speed)
  score.add(settings.points)
  actor:play("flat")
  audio.play("Content/Sounds/stomp.wav")
  wait(0.4)

  local x, y = actor:get_world_position()
  level:spawn("Content/Prefabs/Puff.caffeine.prefab", x, y + 4)
  actor:destroy()
end

return slime
