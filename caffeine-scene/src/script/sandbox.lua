-- The sandboxed standard library. Scripts cannot access the system or each other's globals, and all
-- results are deterministic.
local host, globals, _, modules = ...

local error, getmetatable, pcall, rawget, rawset, select, setmetatable, type, xpcall =
  error, getmetatable, pcall, rawget, rawset, select, setmetatable, type, xpcall
local move, math_type = table.move, math.type
local create_iterator, get_next_entry = modules.key_order.create_iterator, modules.key_order.get_next_entry
local convert_rust_error, is_timed_out = host.convert_rust_error, host.is_timed_out
local resume_watched, close_watched = host.resume, host.close

for _, name in ipairs { "assert", "error", "ipairs", "getmetatable", "rawequal", "rawget", "rawlen", "select",
  "tonumber", "tostring", "type", "_VERSION", "math", "string", "table", "utf8" } do
  globals[name] = _G[name]
end
string.dump = nil
getmetatable("").__metatable = false

local function create_weak_key_table() return setmetatable({}, { __mode = "k" }) end

-- Tables that all scripts share are read-only proxies. This maps each proxy to its contents.
local contents_by_proxy = create_weak_key_table()

local function raise_read_only_error()
  error("the engine's tables cannot be changed; keep your own data in game.state, and functions in a module", 0)
end

function host.freeze(contents)
  local proxy = setmetatable({}, { __index = contents, __newindex = raise_read_only_error, __metatable = false })
  contents_by_proxy[proxy] = contents
  return proxy
end

function globals.rawset(target, key, value)
  if contents_by_proxy[target] then raise_read_only_error() end
  return rawset(target, key, value)
end

function globals.setmetatable(target, metatable)
  -- A finalizer would run with hooks disabled, at an unpredictable time.
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then error("__gc is not allowed", 0) end
  return setmetatable(target, metatable)
end

-- Errors

local function forward_results(ok, ...)
  if ok then return ok, ... end
  local error_value = convert_rust_error((...))
  if error_value == "not enough memory" then error(error_value, 0) end
  return false, error_value
end

function globals.pcall(...) return forward_results(pcall(...)) end

function globals.xpcall(body, handler, ...)
  return forward_results(xpcall(body, function(error_value)
    -- The watchdog raises its error from its hook, and no hook can fire until that returns.
    if is_timed_out() then return error_value end
    return handler(convert_rust_error(error_value))
  end, ...))
end

-- Coroutines

local script_coroutines = create_weak_key_table()
local create = coroutine.create

local function rethrow(ok, ...)
  if ok then return ... end
  error((...), 0)
end

-- Adds the location to the engine's errors before the coroutine's stack unwinds.
local function locate_engine_error(error_value)
  if is_timed_out() or type(error_value) == "userdata" then return host.add_error_location(error_value) end
  return error_value
end

local function check_coroutine(thread)
  if not script_coroutines[thread] then error("expected a coroutine from coroutine.create", 0) end
  return thread
end

local coroutines = {
  isyieldable = coroutine.isyieldable, running = coroutine.running, status = coroutine.status,
  yield = coroutine.yield,
}
globals.coroutine = coroutines

function coroutines.create(body)
  if type(body) ~= "function" then error("expected a function, found " .. type(body), 0) end
  -- To-be-closed variables are closed here, under the hook, since a coroutine that the hook killed
  -- has no hook.
  local thread = create(function(...) return rethrow(xpcall(body, locate_engine_error, ...)) end)
  script_coroutines[thread] = true
  return thread
end

function coroutines.resume(thread, ...) return forward_results(resume_watched(check_coroutine(thread), ...)) end

function coroutines.close(thread) return forward_results(close_watched(check_coroutine(thread))) end

function coroutines.wrap(body)
  local thread = coroutines.create(body)
  return function(...) return rethrow(resume_watched(thread, ...)) end
end

-- Determinism

-- The numbers that `tostring` and `string.format` show instead of addresses. See `vm/objects.rs`.
host.debug.getregistry()[-3] = create_weak_key_table()

function globals.pairs(target)
  target = contents_by_proxy[target] or target
  local metatable = getmetatable(target)
  local custom = type(metatable) == "table" and rawget(metatable, "__pairs")
  if custom then return custom(target) end
  if type(target) ~= "table" then error("pairs expected a table, found " .. type(target), 0) end
  return create_iterator(target)
end

function globals.next(target, key)
  if type(target) ~= "table" then error("next expected a table, found " .. type(target), 0) end
  return get_next_entry(contents_by_proxy[target] or target, key)
end

local function less_than(a, b) return a < b end

function table.sort(list, compare)
  compare = compare or less_than
  local count, source, destination, width = #list, list, {}, 1
  while width < count do
    for start = 1, count, 2 * width do
      local middle, stop = start + width, start + 2 * width
      if middle > count then middle = count + 1 end
      if stop > count then stop = count + 1 end
      local left, right = start, middle
      for i = start, stop - 1 do
        if right < stop and (left >= middle or compare(source[right], source[left])) then
          destination[i], right = source[right], right + 1
        else
          destination[i], left = source[left], left + 1
        end
      end
    end
    source, destination, width = destination, source, 2 * width
  end
  if source ~= list then move(source, 1, count, 1, list) end
end

local randomseed = math.randomseed
randomseed(host.seed)

-- With no seed, Lua would take one from the clock.
function math.randomseed(...)
  if math_type((...)) then randomseed(...) end
end

local globals_log = {}
globals.log = globals_log
for _, kind in ipairs { "info", "warn", "error" } do
  globals.log[kind] = function(...)
    if contents_by_proxy[(...) or false] == globals_log then error("call log." .. kind .. " with a dot", 0) end
    local parts = { ... }
    for i = 1, select("#", ...) do parts[i] = globals.tostring(parts[i]) end
    host.log(kind, table.concat(parts, "\t"))
  end
end
globals.print = globals.log.info
