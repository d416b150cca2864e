-- The `lua-vectors` workload: the twin of godot/seeker.gd, attached to each sprite.
local target = vec2(math.random() * 1280 - 640, math.random() * 720 - 360)
local velocity = vec2(0, 0)

return {
  on_tick = function(actor, _, dt)
    local towards = target - vec2(actor:get_position())
    velocity = velocity + towards:normalized() * (400 * dt)
    if velocity:length() > 200 then velocity = velocity:normalized() * 200 end
    actor:translate(velocity.x * dt, velocity.y * dt)
  end,
}
