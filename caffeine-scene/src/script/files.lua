-- The cache of compiled scripts and modules, with the dependency tracking for hot reload. The
-- watchdog treats this chunk as part of the scheduler.
local host, globals, _, modules = ...

local migration = modules.migration
local files = {}
local ENVIRONMENT = { __index = globals, __metatable = false }

local files_by_id = {} -- { path, chunk, dependents, and for a module its value and value_baseline }
local loading_file -- the file whose top level is running

function files.get(id)
  if not files_by_id[id] then
    local path, chunk = host.compile(id)
    files_by_id[id] = { path = path, chunk = chunk, dependents = {} }
  end
  return files_by_id[id]
end

function files.new_environment()
  local environment = setmetatable({ _G = false }, ENVIRONMENT)
  environment._G = environment
  return environment
end

function files.evaluate(file)
  local outer, environment = loading_file, files.new_environment()
  loading_file = file
  local ok, value = xpcall(file.chunk, host.add_error_location, environment)
  loading_file = outer
  if type(value) == "table" and file.checked_chunk ~= file.chunk then file.unchecked_globals = environment end
  return ok, value
end

local function check_callback(script, name, body, is_global)
  local intended = type(name) == "string" and type(body) == "function" and host.find_intended_callback(name)
  if not intended then return nil end
  if rawget(script, intended) ~= nil then
    return intended == name and host.check_parameter_order(name, body)
  elseif is_global then
    return intended == name and name .. " is a global; put it in the table that the script returns"
  end
  return name .. " is not a callback; did you mean " .. intended .. "?"
end

-- Warns about misnamed or misdeclared callbacks, once for each version of a file.
function files.check_callbacks(file, script)
  local environment = file.unchecked_globals
  if not environment then return end
  file.checked_chunk, file.unchecked_globals = file.chunk, nil
  for _, owner in ipairs { script, environment } do
    for name, body in globals.next, owner do
      local is_global = not rawequal(owner, script)
      local warning = not (is_global and rawget(script, name)) and check_callback(script, name, body, is_global)
      if warning then host.warn(nil, file.path .. ": " .. warning) end
    end
  end
end

-- Evaluates the module `file`. If it was loaded before, its variables keep their values.
function files.load_module(file)
  if not file.chunk then error(file.path .. " could not be compiled", 0) end
  if file.is_loading then error(file.path .. " requires itself", 0) end
  file.is_loading, file.was_evaluated = true, true
  local ok, value = files.evaluate(file)
  file.is_loading = false
  if not ok then error(value, 0) end
  if value == nil then value = true end
  local baseline, objects = migration.create_baseline(value)
  if file.value ~= nil then value = migration.merge(file.value, file.value_baseline, value, objects) end
  file.value, file.value_baseline, file.is_stale = value, baseline, false
end

-- Loads the module `name`. `dependent` is reloaded with it, unless another file's top level is the
-- caller, which then is the dependent.
function files.require(name, dependent)
  dependent = loading_file or dependent
  local file = files.get(host.find_module(name, dependent.path))
  file.dependents[dependent] = true
  if file.value == nil or file.is_stale then files.load_module(file) end
  return file.value
end

local function mark_stale(file, stale)
  if stale[file] then return end
  stale[file], file.is_stale, file.was_evaluated = true, true, false
  for dependent in next, file.dependents do mark_stale(dependent, stale) end
end

-- Recompiles the files `ids`, and returns the set of files that must be evaluated again. A file
-- that fails to compile keeps its old code.
function files.recompile(ids)
  local stale = {}
  for _, id in ipairs(ids) do
    local file, path, chunk = files_by_id[id], host.compile(id)
    file.path = path
    if chunk then
      file.chunk = chunk
      mark_stale(file, stale)
    end
  end
  return stale
end

return files
