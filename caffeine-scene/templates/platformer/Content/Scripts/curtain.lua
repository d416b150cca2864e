-- Fades from one scene to the next. Any script can ask with `level:broadcast("go_to", scene)`.
---@type Script
local curtain = {
  properties = { seconds = 0.25 },
  state = { opacity = 0 },
}
local state = curtain.state

local function show(actor, opacity)
  local tint = actor.SpriteRenderer.color
  state.opacity, actor.SpriteRenderer.color = opacity, color(tint.r, tint.g, tint.b, opacity)
end

function curtain.on_spawn(actor, level)
  -- `game.state` lasts from scene to scene, so the first scene is the only one that does not fade in.
  if game.state.has_changed_scene then show(actor, 1) end
end

function curtain.on_tick(actor, level, dt)
  local goal = state.next_scene and 1 or 0
  if state.opacity ~= goal then
    show(actor, math.move_toward(state.opacity, goal, dt / curtain.properties.seconds))
  elseif state.next_scene then
    game.state.has_changed_scene = true
    level:load_scene(state.next_scene)
  end
end

function curtain.go_to(actor, level, scene)
  state.next_scene = scene
end

return curtain
