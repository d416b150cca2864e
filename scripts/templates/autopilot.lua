-- Plays the platformer in place of `input`, and prints what it presses as the lines of a recording.
--
-- Where it can, a route runs against a wall and stays a moment. That puts the hero in a known position, so
-- a small change to physics does not add up over a level.
local autopilot = {}
local values, last, hero = { move_x = 0, jump = 0 }, {}, nil
local pause = coroutine.yield

local function set(action, value)
  if values[action] ~= value then print(level:ticks() .. " " .. action .. " " .. value) end
  values[action] = value
end

local function rest(ticks)
  for _ = 1, ticks do pause() end
end

-- Routes count in the map's cells.
local function get_cell(actor)
  return (vec2(actor:get_position()) - vec2(level:find("Tiles"):get_position())) / 16
end

local function column(actor) return get_cell(actor).x end

local function await(what, is_ready)
  for _ = 1, 600 do
    if is_ready() then return end
    pause()
  end
  error(("stuck at %.1f, %.1f, waiting for "):format(get_cell(hero):unpack()) .. what)
end

local function run_to(goal)
  set("move_x", 1)
  await("column " .. goal, function() return column(hero) >= goal end)
end

local function stop()
  set("move_x", 0)
  rest(10)
end

local function walk_to(goal)
  run_to(goal)
  stop()
end

local function land()
  await("the floor", function() return hero:is_on_floor() end)
end

local function jump()
  land()
  set("jump", 1)
  rest(20)
  set("jump", 0)
  land()
end

local function lean_on_wall()
  set("move_x", 1)
  await("a wall", function() return hero:is_on_floor() and hero:is_on_wall() end)
  rest(12)
end

local function climb()
  lean_on_wall()
  jump()
end

-- Gets onto a wall, and stays near its edge.
local function step_up()
  lean_on_wall()
  set("jump", 1)
  walk_to(column(hero) + 1)
  set("jump", 0)
  land()
end

local function leap_from(start)
  run_to(start)
  jump()
end

local function nearest(name)
  local best
  for _, actor in ipairs(level:find_all(name)) do
    if not best or math.abs(column(actor) - column(hero)) < math.abs(column(best) - column(hero)) then best = actor end
  end
  return best
end

-- Waits until the nearest raft or slime is within half a pixel of an end of its way.
local function await_at(name, axis, goal)
  local actor = nearest(name)
  await(name, function() return math.abs(get_cell(actor)[axis] - goal) * 16 < 0.5 end)
end

local function sail(near_end, far_end)
  await_at("Raft", "x", near_end)
  walk_to(near_end)
  await_at("Raft", "x", far_end)
end

-- Steps into a slime's way while it is far off, and jumps straight up as it comes close.
local function stomp(far_end, spot)
  await_at("Slime", "x", far_end)
  walk_to(spot)
  local slime = nearest("Slime")
  local function gap() return math.abs(column(slime) - column(hero)) * 16 end
  await("a slime", function() return gap() < 17 end)
  jump()
  assert(not slime:is_alive() or slime:get_state().is_flat, "missed a slime")
end

local routes = {}

routes["Scenes/Level1.caffeine.scene"] = function()
  climb()
  leap_from(20.6)
  walk_to(28.6)
  jump()
  leap_from(30.6)
  leap_from(35.8)
  walk_to(44)
  sail(46.5, 52.5)
  step_up()
  stomp(62, 59.4)
  leap_from(62.4)
  climb()
  climb()
end

routes["Scenes/Level2.caffeine.scene"] = function()
  leap_from(7.4)
  step_up()
  stomp(21, 18.4)
  leap_from(20.4)
  walk_to(26)
  await_at("Raft", "y", 3)
  lean_on_wall()
  stop()
  await_at("Raft", "y", 9)
  walk_to(33)
  stomp(39, 36.4)
  leap_from(41.5)
  leap_from(47.8)
  leap_from(53.4)
  step_up()
  walk_to(62)
  sail(64.5, 70.5)
  climb()
  leap_from(79.4)
end

function autopilot.axis(action) return values[action] end

function autopilot.down(action) return values[action] == 1 end

function autopilot.pressed(action) return values[action] == 1 and last[action] ~= 1 end

function autopilot.drive(script)
  local tick = script.on_tick
  local route = coroutine.wrap(function()
    print("# " .. level:scene())
    rest(20)
    routes[level:scene()]()
    await("the flag", function() return level:find("Flag"):get_state().is_reached end)
    stop()
    if level:scene():find("Level2") then
      print("ticks " .. level:ticks() + 240)
      level:quit()
    end
    while true do pause() end
  end)
  function script.on_tick(actor, level, dt)
    hero, last = actor, { jump = values.jump }
    route()
    tick(actor, level, dt)
  end
  function script.hurt(actor) error(("hurt at %.1f, %.1f"):format(get_cell(actor):unpack())) end
  return script
end

return autopilot
