-- Finds the scripts that handle a message, without running any of their code. The watchdog treats
-- this chunk as part of the scheduler.
local host = ...

local next, rawget, type = next, rawget, type
local get_raw_metatable = host.debug.getmetatable

local MAX_INHERITANCE_DEPTH = 16
-- With more names than this, it is faster to look up each of a script's keys among the names.
local MAX_PROBED_NAMES = 8

local listeners = {}

-- Returns the `__index` of `owner`: a table, nil, or something that only a lookup can resolve.
local function get_base(owner)
  local metatable = get_raw_metatable(owner)
  return metatable and rawget(metatable, "__index")
end

-- Returns false if `script`, a table or false, certainly has no field `name`.
function listeners.may_handle(script, name)
  for _ = 1, MAX_INHERITANCE_DEPTH do
    if type(script) ~= "table" then break end
    if rawget(script, name) ~= nil then return true end
    script = get_base(script)
  end
  return not not script
end

-- Creates an empty index for the broadcasts among `messages`. Returns nil if there are none.
function listeners.create_index(messages)
  local index
  for i = 1, #messages do
    local message = messages[i]
    if not message.actor then
      index = index or { names = {}, ids_by_name = {} }
      if not index.ids_by_name[message.name] then
        index.names[#index.names + 1], index.ids_by_name[message.name] = message.name, {}
      end
    end
  end
  return index
end

-- Inserts `id` into the sorted list `ids`, unless it is there.
local function insert_id(ids, id)
  local low, high = 1, #ids + 1
  if high == 1 or ids[high - 1] < id then low = high end
  while low < high do
    local middle = (low + high) // 2
    if ids[middle] < id then low = middle + 1 else high = middle end
  end
  if ids[low] ~= id then table.insert(ids, low, id) end
end

-- Adds `id` to the list of each name in `index` that `script` may handle.
function listeners.add_script(index, script, id)
  local names, ids_by_name = index.names, index.ids_by_name
  if #names > MAX_PROBED_NAMES then
    for _ = 1, MAX_INHERITANCE_DEPTH do
      if type(script) ~= "table" then break end
      for key in next, script do
        if ids_by_name[key] then insert_id(ids_by_name[key], id) end
      end
      script = get_base(script)
    end
  end
  for i = 1, script and #names or 0 do
    if listeners.may_handle(script, names[i]) then insert_id(ids_by_name[names[i]], id) end
  end
end

return listeners
