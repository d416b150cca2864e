-- Runs script instances: their callbacks, messages, timers and hot reload.
--
-- The watchdog never interrupts this chunk, so it calls script code, including metamethods, only
-- through `call_protected` or `run_in_coroutine`.
local host, globals, actor_methods, modules = ...

local error, next, rawget, type, xpcall = error, next, rawget, type, xpcall
local close, create, resume, running, yield = coroutine.close, coroutine.create, coroutine.resume, coroutine.running, coroutine.yield
local pack, unpack = table.pack, table.unpack
local progress, switch_to, add_error_location = host.progress, host.switch_to, host.add_error_location
local files, listeners, migration, properties = modules.files, modules.listeners, modules.migration, modules.properties
local may_handle = listeners.may_handle

local function switch_back(...)
  switch_to()
  return ...
end

local function wrap_with_watchdog(action)
  return function(thread, ...)
    switch_to(thread)
    return switch_back(pcall(action, thread, ...))
  end
end

local function flatten_results(ok, ...)
  if ok then return ... end
  return false, ...
end

local resume_caught, close_caught = wrap_with_watchdog(resume), wrap_with_watchdog(close)

function host.resume(...) return flatten_results(resume_caught(...)) end

function host.close(...) return flatten_results(close_caught(...)) end

local scheduler = {}
local level
local EMPTY = {}

local script_instances = {} -- each actor's script instances, in order
local current_instance -- the instance that is running, outside of `on_tick`
local callback_count = 0

-- The `on_tick` list, as parallel arrays. The script of an inactive instance is `false`.
local tick_scripts, tick_actors, tick_instances, tick_count, tick_hole_count = {}, {}, {}, 0, 0

local function get_running_instance()
  return current_instance or tick_instances[progress[1]] or error("no script is running", 0)
end

local function update_tick_entry(instance)
  if instance.tick_index then
    tick_scripts[instance.tick_index] =
      instance.is_enabled and instance.is_started and not instance.is_stopped and instance.script
  end
end

local function remove_from_tick_list(instance)
  local tick_index = instance.tick_index
  if tick_index then
    tick_scripts[tick_index], tick_instances[tick_index] = false, false
    instance.tick_index = nil
    tick_hole_count = tick_hole_count + 1
  end
end

local function append_to_tick_list(instance)
  remove_from_tick_list(instance)
  tick_count = tick_count + 1
  tick_actors[tick_count], tick_instances[tick_count], instance.tick_index = instance.actor, instance, tick_count
  update_tick_entry(instance)
end

local function compact_tick_list()
  local instances, count = tick_instances, tick_count
  tick_scripts, tick_actors, tick_instances, tick_count, tick_hole_count = {}, {}, {}, 0, 0
  for i = 1, count do
    local instance = instances[i]
    if instance then
      instance.tick_index = nil
      append_to_tick_list(instance)
    end
  end
end

-- Timers and waiting

local timers, timer_count = {}, 0

local function schedule_timer(timer, seconds)
  timer_count = timer_count + 1
  timer.id, timer.due = timer_count, host.schedule_timer(timer_count, seconds)
  timers[timer.id] = timer
  timer.instance.timers = timer.instance.timers or {}
  timer.instance.timers[timer.id] = timer
end

local function cancel_timer(timer)
  if timers[timer.id] then
    host.cancel_timer(timer.id, timer.due)
    timers[timer.id], timer.instance.timers[timer.id] = nil, nil
  end
end

local function stop_instance(instance)
  instance.is_stopped = true
  update_tick_entry(instance)
  for _, timer in next, instance.timers or EMPTY do cancel_timer(timer) end
end

local function fail_instance(instance, error_message)
  if instance.is_stopped then return end
  if error_message == "not enough memory" then
    -- Release the instance's memory first, since everything else allocates.
    instance.script, instance.declared = false, nil
    update_tick_entry(instance)
  end
  if not instance.is_console then stop_instance(instance) end
  host.report_error(instance.actor, instance.file.path, error_message)
end

local function enter_instance(instance)
  local outer = current_instance
  if not outer and progress[1] <= 0 then
    callback_count = callback_count + 1
    progress[1] = -callback_count
  end
  current_instance = instance
  return outer
end

-- Runs code of `instance` that must not call `wait`.
local function call_protected(instance, body, ...)
  local outer = enter_instance(instance)
  local ok, error_message = xpcall(body, add_error_location, ...)
  current_instance = outer
  return ok, error_message
end

local function call_or_fail(instance, body, ...)
  local ok, error_message = call_protected(instance, body, ...)
  if not ok then fail_instance(instance, error_message) end
  return ok
end

local DONE, WAITING = {}, {}
local idle_workers, worker = {}, nil

-- The worker loop uses tail calls, so that an idle worker keeps no reference to its last job.
local run_job
local function finish_job(ok, error_message) return run_job(yield(DONE, ok, not ok and error_message)) end
function run_job(body, ...) return finish_job(xpcall(body, add_error_location, ...)) end

local function resume_worker(instance, thread, ...)
  local outer, outer_worker = enter_instance(instance), worker
  worker = thread
  local _, is_alive, signal, detail, error_message = resume_caught(thread, ...)
  current_instance, worker = outer, outer_worker
  if not is_alive then
    fail_instance(instance, signal)
  elseif signal == DONE then
    if #idle_workers < 4096 then idle_workers[#idle_workers + 1] = thread end
    if not detail then fail_instance(instance, error_message) end
  elseif not instance.is_stopped then
    schedule_timer({ instance = instance, thread = thread, id = nil, due = nil }, signal == WAITING and detail or 0)
  end
end

-- Runs code of `instance` that may call `wait`.
local function run_in_coroutine(instance, body, ...)
  if not instance.is_stopped then resume_worker(instance, table.remove(idle_workers) or create(run_job), body, ...) end
end

local function invoke_callback(instance, name, ...)
  local callback = instance.script[name]
  if callback ~= nil then callback(instance.actor, level, ...) end
end

local function may_have_callback(instance, name)
  return may_handle(instance.script, name)
end

local function check_seconds(seconds)
  if type(seconds) ~= "number" or not (seconds >= 0) then error("expected a non-negative number of seconds", 0) end
  return seconds
end

function globals.wait(seconds)
  if running() ~= worker then
    error("wait cannot be used in on_tick, on_destroy or your own coroutine; use timer.start", 0)
  end
  yield(WAITING, check_seconds(seconds or 0))
end

local function start_timer(seconds, body, period)
  if type(body) ~= "function" then error("expected a number of seconds and a function", 0) end
  local timer = { instance = get_running_instance(), body = body, period = period }
  if not timer.instance.is_stopped then schedule_timer(timer, check_seconds(seconds)) end
  return { cancel = function() cancel_timer(timer) end }
end

globals.timer = {
  after = function(seconds, body) return start_timer(seconds, body) end,
  every = function(seconds, body) return start_timer(seconds, body, seconds) end,
  start = function(body, ...) run_in_coroutine(get_running_instance(), body, ...) end,
}

local function fire_timer(timer)
  cancel_timer(timer)
  if timer.thread then return resume_worker(timer.instance, timer.thread) end
  -- Scheduled from the previous due time, so that a period that is not a multiple of the timestep
  -- does not drift.
  if timer.period then schedule_timer(timer, timer.due + timer.period - host.get_time()) end
  run_in_coroutine(timer.instance, timer.body)
end

-- Attaching and detaching

function globals.require(name) return files.require(name, get_running_instance().file) end

local function instantiate(instance)
  local ok, script = files.evaluate(instance.file)
  if not ok then error(script, 0) end
  if type(script) ~= "table" then
    error(instance.file.path .. ": a script must return a table, found " .. type(script), 0)
  end
  files.check_callbacks(instance.file, script)
  -- All instances of a file share the baseline of the first.
  local baseline, objects
  if instance.script or instance.file.baseline == nil then baseline, objects = migration.create_baseline(script) end
  instance.file.baseline = instance.file.baseline or baseline
  local declared, old, old_declared = properties.declare(script), instance.script, instance.declared
  instance.script, instance.declared, instance.applied = script, declared, nil
  properties.apply(instance, instance.saved)
  if old then
    properties.migrate(old, old_declared, script)
    instance.script = migration.merge(old, instance.old_baseline, script, objects, rawget(script, "properties"))
  end
  instance.old_baseline = nil
end

local unstarted, messages = {}, {}

local function detach_instance(instance)
  if instance.is_started and not instance.is_stopped and may_have_callback(instance, "on_destroy") then
    call_or_fail(instance, invoke_callback, instance, "on_destroy")
  end
  stop_instance(instance)
  remove_from_tick_list(instance)
end

local function take_matching_instance(instances, file)
  for i = 1, #instances do
    local instance = instances[i]
    if instance and instance.file == file then
      instances[i] = false
      return instance, i
    end
  end
end

-- Makes the instances of `actor` match its Scripts component. Each entry is three arguments: asset
-- id, enabled flag and property overrides.
function scheduler.attach(actor, ...)
  local old, new, entries, is_in_order = script_instances[actor] or EMPTY, {}, pack(...), true
  for i = 1, entries.n // 3 do
    local file = files.get(entries[3 * i - 2])
    local instance, old_index = take_matching_instance(old, file)
    is_in_order = is_in_order and old_index == i
    -- Listing the later fields presizes the table.
    instance = instance or {
      actor = actor, file = file, script = false, is_started = false, is_enabled = nil, tick_index = nil, timers = nil,
    }
    new[i], instance.is_enabled, instance.saved = instance, entries[3 * i - 1], entries[3 * i]
  end
  for i = #old, 1, -1 do
    if old[i] then detach_instance(old[i]) end
  end
  script_instances[actor] = new[1] and new or nil
  for _, instance in ipairs(new) do
    if not instance.tick_index then
      unstarted[#unstarted + 1] = instance
      instance.is_stopped = not instance.file.chunk or nil
    elseif instance.script then
      call_or_fail(instance, properties.apply, instance, instance.saved)
    end
    if is_in_order then update_tick_entry(instance) else append_to_tick_list(instance) end
  end
  host.request_flush()
end

function scheduler.detach(actor, is_alive)
  local instances = script_instances[actor] or EMPTY
  for i = #instances, 1, -1 do
    if not is_alive then stop_instance(instances[i]) end
    detach_instance(instances[i])
  end
  script_instances[actor] = nil
end

local function start_instance(instance)
  if instance.is_stopped then return end
  instance.is_started = true
  update_tick_entry(instance)
  if may_have_callback(instance, "on_spawn") then run_in_coroutine(instance, invoke_callback, instance, "on_spawn") end
end

function scheduler.call(actor, name, ...)
  local instances = script_instances[actor]
  for i = 1, instances and #instances or 0 do
    local instance = instances[i]
    if instance.is_started and may_have_callback(instance, name) then
      run_in_coroutine(instance, invoke_callback, instance, name, ...)
    end
  end
end

local function may_have_any_callback(instances, names)
  for i = 1, #instances do
    for j = 1, #names do
      if may_have_callback(instances[i], names[j]) then return true end
    end
  end
  return false
end

-- Returns the index of each of `actors` that may have one of the callbacks `names`.
function scheduler.find_callback_owners(actors, names)
  local indices = {}
  for i = 1, #actors do
    if may_have_any_callback(script_instances[actors[i]] or EMPTY, names) then indices[#indices + 1] = i end
  end
  return indices
end

-- Each name is checked once, since that visits every script.
local MAX_CHECKED_NAMES = 100
local checked_names, checked_name_count = {}, 0

-- Warns if no running script handles the name of `message`. A script that does not handle a name
-- which others do is normal, such as a wall that is sent `hurt`.
local function check_message_name(message)
  local name = message.name
  if checked_names[name] or checked_name_count == MAX_CHECKED_NAMES then return end
  for _, instance in ipairs(script_instances[message.actor] or EMPTY) do
    if instance.is_stopped or may_have_callback(instance, name) then return end
  end
  if not pcall(host.check_actor, message.actor) then return end
  checked_names[name], checked_name_count = true, checked_name_count + 1
  for i = 1, tick_count do
    if tick_instances[i] and may_have_callback(tick_instances[i], name) then return end
  end
  host.warn(message.actor, ("%s: send: no script has a function %q"):format(message.sender.file.path, name))
end

local function deliver_messages(pending_messages)
  local index = listeners.create_index(pending_messages)
  -- A handler may add functions to its script, so that is indexed again after it has run.
  local function index_instance(instance)
    if index and instance then listeners.add_script(index, instance.script, instance.tick_index) end
  end
  for i = 1, index and tick_count or 0 do index_instance(tick_instances[i]) end
  for _, message in ipairs(pending_messages) do
    if message.actor then
      check_message_name(message)
      scheduler.call(message.actor, message.name, unpack(message, 1, message.n))
      for _, instance in ipairs(index and script_instances[message.actor] or EMPTY) do index_instance(instance) end
    else
      for _, tick_index in ipairs(index.ids_by_name[message.name]) do
        local instance = tick_instances[tick_index]
        if instance.is_started then
          run_in_coroutine(instance, invoke_callback, instance, message.name, unpack(message, 1, message.n))
          index_instance(instance)
        end
      end
    end
  end
end

-- Starts the new instances or, if there are none, delivers the messages, which may be for actors
-- that new instances spawn. Returns true if it delivered messages rather than starting instances.
function scheduler.flush_pending_calls()
  local starting, pending_messages = unstarted, messages
  if starting[1] then unstarted = {} end
  -- Instantiate all before starting any, so that the data that each tick reads is contiguous in
  -- memory.
  for i = 1, #starting do
    local instance = starting[i]
    if not instance.is_stopped then call_or_fail(instance, instantiate, instance) end
  end
  if not collectgarbage("isrunning") then collectgarbage("restart") end
  if starting[1] then
    for i = 1, #starting do start_instance(starting[i]) end
    if messages[1] then host.request_flush() end
  else
    messages = {}
    deliver_messages(pending_messages)
    return true
  end
end

local function post_message(actor, name, ...)
  if type(name) ~= "string" then error("expected a function name, found " .. type(name), 0) end
  if #messages >= 200000 then
    error("200,000 messages are waiting; check for handlers that send messages recursively", 0)
  end
  local message = pack(...)
  message.actor, message.name, message.sender = actor, name, get_running_instance()
  messages[#messages + 1] = message
  host.request_flush()
end

function actor_methods.send(actor, name, ...)
  host.check_actor(actor)
  post_message(actor, name, ...)
end

function globals.level.broadcast(receiver, name, ...)
  if receiver ~= level then error("call level:broadcast with a colon", 0) end
  post_message(nil, name, ...)
end

function actor_methods.get_state(actor, name)
  host.check_actor(actor)
  for _, instance in ipairs(script_instances[actor] or {}) do
    local state = instance.script and rawget(instance.script, "state")
    local path = instance.file.path
    if state and (not name or name == path or name == path:match("([^/]*)%.%a+$")) then return state end
  end
  return nil
end

-- The tick

local function tick_from(first, dt)
  local scripts, actors, level, progress = tick_scripts, tick_actors, level, progress
  for i = first, tick_count do
    local script = scripts[i]
    if script then
      progress[1] = i
      local on_tick = script.on_tick
      if on_tick then on_tick(actors[i], level, dt) end
    end
  end
end

function scheduler.tick(dt, due)
  if tick_hole_count * 4 > tick_count then compact_tick_list() end
  local first = 1
  repeat
    local ok, error_message = xpcall(tick_from, add_error_location, first, dt)
    local failed_index = progress[1]
    current_instance, progress[1], first = nil, 0, failed_index + 1
    if not ok then fail_instance(tick_instances[failed_index], error_message) end
  until ok
  for i = 1, due and #due or 0 do
    local timer = timers[due[i]]
    if timer then fire_timer(timer) end
  end
end

-- Reloading

local function reload_instance(instance)
  local ok, error_message = call_protected(instance, instantiate, instance)
  if not ok then return false, error_message end
  instance.is_stopped = false
  update_tick_entry(instance)
  if not instance.is_started then
    start_instance(instance)
  elseif may_have_callback(instance, "on_reload") then
    run_in_coroutine(instance, invoke_callback, instance, "on_reload")
  end
  return true
end

function scheduler.reload(ids)
  local stale = files.recompile(ids)
  checked_names, checked_name_count = {}, 0
  for i = 1, tick_count do
    local instance = tick_instances[i]
    -- After a failed reload, an instance still runs an earlier version of its file.
    if instance and stale[instance.file] then instance.old_baseline = instance.old_baseline or instance.file.baseline end
  end
  for file in next, stale do file.baseline = nil end
  for i = 1, tick_count do
    local instance = tick_instances[i]
    if instance and stale[instance.file] and instance.file.chunk then
      local ok, error_message = reload_instance(instance)
      if not ok then
        stale[instance.file] = nil
        host.report_error(instance.actor, instance.file.path, error_message)
      end
    end
  end
  -- The modules that only callbacks require, which may have kept the result.
  for file in next, stale do
    if file.value ~= nil and not file.was_evaluated then call_or_fail({ file = file }, files.load_module, file) end
  end
end

-- For the editor

local console = { is_console = true, file = { path = "console", dependents = {} } }
local console_environment = files.new_environment()

function scheduler.evaluate(line, actor)
  console_environment.actor = actor
  local chunk = load("return " .. line, "@console", "t", console_environment)
  local statement, error_message = load(line, "@console", "t", console_environment)
  if not (chunk or statement) then return host.report_error(nil, "console", error_message) end
  run_in_coroutine(console, function()
    local results = pack((chunk or statement)())
    if results.n > 0 then globals.print(unpack(results, 1, results.n)) end
  end)
end

function scheduler.list_properties(id)
  local instance, list = { file = files.get(id), script = false }, nil
  if instance.file.chunk then
    call_or_fail(instance, function()
      instantiate(instance)
      list = properties.list(instance.declared)
    end)
  end
  return list
end

-- Replaces each global table with a read-only proxy, once the globals are complete.
function scheduler.freeze_globals()
  globals.game.state = {}
  for name, value in next, globals do
    if type(value) == "table" then globals[name] = host.freeze(value) end
  end
  level = globals.level
  -- Marks everything that the globals reach as foreign to every file.
  migration.create_baseline(files.new_environment())
end

return scheduler
