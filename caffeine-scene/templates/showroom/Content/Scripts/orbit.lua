-- Swings the camera, which is this entity's child, with the arrow keys or a stick. The wheel zooms.
---@type Script
local orbit = {
  properties = { degrees_per_second = 60, nearest = 3, farthest = 8 },
}

function orbit.on_tick(actor, level, dt)
  local settings = orbit.properties
  local step = settings.degrees_per_second * dt
  local pitch, yaw = actor:get_rotation()
  -- The limits keep the camera above the floor and in front of the wall.
  pitch = math.clamp(pitch - input.axis("move_y") * step, -60, 0)
  yaw = math.clamp(yaw + input.axis("move_x") * step, -40, 40)
  actor:set_rotation(pitch, yaw, 0)

  local eye = camera.actor()
  local _, _, distance = eye:get_position()
  eye:set_position(0, 0, math.clamp(distance - input.mouse_wheel() / 2, settings.nearest, settings.farthest))
end

return orbit
