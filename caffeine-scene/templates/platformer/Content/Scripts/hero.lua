-- Runs and jumps. The entity's CharacterController2D adds gravity and does the colliding.
local score = require("lib.score")

---@type Script
local hero = {
  -- Properties are shown in the Inspector. Try changing one while the game plays.
  properties = {
    run_speed = 105,
    ground_acceleration = 1000,
    air_acceleration = 700,
    jump_speed = 335,
    short_jump_speed = 130, -- the most that is kept of a jump once the button is let go
    coyote_time = 0.1, -- a jump still works this long after running off a ledge
    jump_buffer = 0.12, -- and one that is pressed this long before landing is not lost
    hurt_penalty = 25,
  },
  -- State is kept when this file is saved while the game plays.
  state = { in_control = true, coyote = 0, buffer = 0 },
}
local settings, state = hero.properties, hero.state

function hero.on_spawn(actor, level)
  state.checkpoint = vec2(actor:get_position())
end

function hero.on_tick(actor, level, dt)
  if not state.in_control then return end
  local on_floor, steer = actor:is_on_floor(), input.axis("move_x")
  local vx, vy = actor:get_velocity()

  local acceleration = on_floor and settings.ground_acceleration or settings.air_acceleration
  vx = math.move_toward(vx, steer * settings.run_speed, acceleration * dt)

  state.coyote = on_floor and settings.coyote_time or state.coyote - dt
  state.buffer = input.pressed("jump") and settings.jump_buffer or state.buffer - dt
  if state.coyote > 0 and state.buffer > 0 then
    vy, state.coyote, state.buffer, state.can_cut_short = settings.jump_speed, 0, 0, true
    audio.play("Content/Sounds/jump.wav")
  elseif state.can_cut_short and not input.down("jump") then
    vy, state.can_cut_short = math.min(vy, settings.short_jump_speed), false
  end
  actor:set_velocity(vx, vy)

  if steer ~= 0 then actor.SpriteRenderer.flipX = steer < 0 end
  if on_floor then
    actor:play(vx == 0 and "idle" or "run")
  else
    actor:play(vy > 0 and "jump" or "fall")
  end
end

-- The rest are messages, which other scripts send with `hero:send("name", ...)`.

function hero.bounce(actor, level, speed)
  actor:set_velocity(nil, speed)
  state.can_cut_short = false
end

function hero.set_checkpoint(actor, level, x, y)
  state.checkpoint = vec2(x, y)
end

function hero.hurt(actor, level)
  if not state.in_control then return end
  state.in_control = false
  score.add(-settings.hurt_penalty)
  actor:play("hurt")
  actor:set_velocity(0, 180)
  audio.play("Content/Sounds/hurt.wav")
  camera.shake(3, 0.3)
  wait(0.6)

  actor:teleport(state.checkpoint.x, state.checkpoint.y)
  actor:set_velocity(0, 0)
  level:spawn("Content/Prefabs/Puff.caffeine.prefab", state.checkpoint.x, state.checkpoint.y + 8)
  state.in_control = true
end

function hero.celebrate(actor, level)
  state.in_control = false
  actor:play("idle")
  actor:set_velocity(0, 200)
end

return hero
