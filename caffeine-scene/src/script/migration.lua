-- Carries a running script's or module's variables across a reload, by a three-way merge.
--
-- A baseline describes the values that a file's top level produced. A running value that still
-- equals its baseline takes the new file's value, and any other is kept. The running tables and
-- upvalues are updated in place, since the rest of the game refers to them.
local host = ...

local next, rawequal, rawget, rawset, type = next, rawequal, rawget, rawset, type
local debug, classes, get_address = host.debug, host.classes, host.get_address

-- The table entries in one baseline. The values of further tables are treated as changed.
local MAX_BASELINE_ENTRIES = 100000
-- Other keys are objects, which differ between two runs of a file.
local MERGED_KEY_TYPES = { string = true, number = true, boolean = true }

-- The objects of all earlier baselines, by address. A file refers to them, but does not own them.
local foreign_objects = setmetatable({}, { __mode = "v" })

local migration = {}

-- Returns whether `value` is a colour or a rectangle.
local function is_immutable(value) return type(value) == "table" and classes[getmetatable(value)] end

-- Returns the item of `items` at the address of `value`, if that is a table or a function.
local function find_by_address(items, value)
  if type(value) == "table" or type(value) == "function" then return items[get_address(value)] end
  return nil
end

-- Returns the location of the definition of `body`, or nil for a C function.
local function get_location(body)
  local info = debug.getinfo(body, "S")
  return info.what ~= "C" and info.source .. ":" .. info.linedefined or nil
end

local function iterate_upvalues(body)
  return function(_, index)
    local name, value = debug.getupvalue(body, index + 1)
    if name then return index + 1, name, value end
  end, nil, 0
end

-- Returns the baseline of `root`, and the objects that it owns, by address.
--
-- A baseline is a plain value, `{ identity }` for a foreign object, `{ entries, metatable }` for a
-- table, `{ location, entries }` for a script's function, `{ location }` for an engine's function,
-- or `{}` for a coroutine. It does not keep the owned objects alive.
function migration.create_baseline(root)
  local objects, nodes, queue, entry_count = {}, {}, {}, 0

  local function describe_value(value)
    local kind = type(value)
    if kind == "thread" then return {} end
    if kind ~= "table" and kind ~= "function" then return value end
    local address = get_address(value)
    if nodes[address] then return nodes[address] end
    local node = { location = kind == "function" and get_location(value) or nil }
    if foreign_objects[address] or is_immutable(value) or kind == "function" and not node.location then
      return { identity = value }
    end
    nodes[address], foreign_objects[address] = node, value
    if kind == "table" or node.location:sub(1, 1) == "@" then
      node.entries, objects[address], queue[#queue + 1] = {}, value, address
    end
    return node
  end

  local baseline = describe_value(root)
  for _, address in ipairs(queue) do
    local node, object = nodes[address], objects[address]
    if node.location then
      for _, name, value in iterate_upvalues(object) do node.entries[name] = describe_value(value) end
    elseif entry_count < MAX_BASELINE_ENTRIES then
      node.metatable = describe_value(debug.getmetatable(object))
      for key, value in next, object do
        entry_count = entry_count + 1
        if MERGED_KEY_TYPES[type(key)] then node.entries[key] = describe_value(value) end
      end
    end
  end
  return baseline, objects
end

-- Returns whether the game has left `value` in its variable. A table's contents do not count.
local function matches_baseline(value, baseline)
  if type(baseline) ~= "table" then return value == baseline end
  if baseline.identity then
    if is_immutable(value) and is_immutable(baseline.identity) then return value == baseline.identity end
    return rawequal(value, baseline.identity)
  end
  if baseline.location then return type(value) == "function" and get_location(value) == baseline.location end
  return baseline.entries ~= nil and type(value) == "table" and not is_immutable(value)
end

-- Queues the merge of the contents of two corresponding tables or functions.
local function queue_pair(merge, old, baseline, new)
  local old_address, new_address = get_address(old), get_address(new)
  if merge.is_paired[old_address] and merge.is_paired[new_address] then return end
  merge.is_paired[old_address], merge.is_paired[new_address] = true, true
  merge.queue[#merge.queue + 1] = { old = old, baseline = baseline, new = new }
  if type(old) == "table" then
    merge.replacements[new_address] = merge.replacements[new_address] or old
  else
    merge.replacements[old_address] = new
  end
end

-- Returns the value that a variable has after the reload.
local function merge_value(merge, old, baseline, new)
  local pinned = find_by_address(merge.pinned, new)
  if pinned or rawequal(old, new) then return pinned or old end
  if baseline == nil and type(new) == "function" then return new end
  if not matches_baseline(old, baseline) then return old end
  if type(baseline) ~= "table" or type(old) ~= type(new) then return new end
  if not baseline.entries then
    -- An engine's closure, such as a `math.generator`, has state that cannot be merged.
    return baseline.location and baseline.location == get_location(new) and old or new
  end
  if not find_by_address(merge.objects, new) then return new end
  queue_pair(merge, old, baseline, new)
  return type(old) == "table" and old or new
end

local function replace_metatable(target, metatable)
  local is_allowed = metatable == nil or type(metatable) == "table" and rawget(metatable, "__gc") == nil
  if is_allowed then debug.setmetatable(target, metatable) end
end

local function merge_tables(merge, old, baseline, new)
  for key, value in next, new do
    if MERGED_KEY_TYPES[type(key)] then
      rawset(old, key, merge_value(merge, rawget(old, key), baseline.entries[key], value))
    end
  end
  for key, entry in next, baseline.entries do
    if rawget(new, key) == nil then rawset(old, key, merge_value(merge, rawget(old, key), entry, nil)) end
  end
  replace_metatable(old, merge_value(merge, debug.getmetatable(old), baseline.metatable, debug.getmetatable(new)))
end

-- Merges the upvalues of two functions by name, into those of `old`.
local function merge_upvalues(merge, old, baseline, new)
  local old_indices = {}
  for index, name in iterate_upvalues(old) do old_indices[name] = index end
  for index, name, value in iterate_upvalues(new) do
    local old_index, id = old_indices[name], debug.upvalueid(new, index)
    if old_index and not merge.upvalues[id] then
      merge.upvalues[id] = { owner = old, index = old_index }
      local _, old_value = debug.getupvalue(old, old_index)
      debug.setupvalue(old, old_index, merge_value(merge, old_value, baseline.entries[name], value))
    end
  end
end

-- Makes `object` refer to the running tables and upvalues, and to the new functions.
local function redirect_references(merge, object)
  if type(object) == "table" then
    for key, value in next, object do
      rawset(object, key, find_by_address(merge.replacements, value) or value)
    end
    local metatable = find_by_address(merge.replacements, debug.getmetatable(object))
    if metatable then replace_metatable(object, metatable) end
    return
  end
  for index in iterate_upvalues(object) do
    local upvalue = merge.upvalues[debug.upvalueid(object, index)]
    if upvalue then debug.upvaluejoin(object, index, upvalue.owner, upvalue.index) end
    local replacement = find_by_address(merge.replacements, (select(2, debug.getupvalue(object, index))))
    if replacement then debug.setupvalue(object, index, replacement) end
  end
end

-- Keeps every value in the `state` of `old`, and adds the new fields.
local function merge_state(merge, old, new)
  local old_state, new_state = rawget(old, "state"), rawget(new, "state")
  if old_state == nil then return end
  if type(old_state) == "table" and type(new_state) == "table" then
    for key, value in next, new_state do
      if rawget(old_state, key) == nil then rawset(old_state, key, value) end
    end
    local address = get_address(new_state)
    merge.pinned[address], merge.replacements[address], merge.objects[address] = old_state, old_state, old_state
  end
  rawset(new, "state", old_state)
end

-- Merges the running value `old`, whose baseline is `baseline`, with the new file's value `new`,
-- which owns `objects`. Returns the result. `merged_table` is a table of `new` to use unchanged.
function migration.merge(old, baseline, new, objects, merged_table)
  local merge = {
    objects = objects,
    queue = {},
    is_paired = {},
    -- By address: the result for a new table that is not merged entry by entry.
    pinned = {},
    -- By address: the running table for a new one, and the new function for a running one.
    replacements = {},
    -- By the id of a new upvalue: the running one.
    upvalues = {},
  }
  if type(merged_table) == "table" then merge.pinned[get_address(merged_table)] = merged_table end
  if type(old) == "table" and type(new) == "table" then merge_state(merge, old, new) end
  if matches_baseline(old, baseline) then new = merge_value(merge, old, baseline, new) end
  for _, pair in ipairs(merge.queue) do
    local merge_contents = type(pair.old) == "table" and merge_tables or merge_upvalues
    merge_contents(merge, pair.old, pair.baseline, pair.new)
  end
  for _, object in next, objects do redirect_references(merge, object) end
  for _, pair in ipairs(merge.queue) do
    if type(pair.old) == "table" then redirect_references(merge, pair.old) end
  end
  return new
end

return migration
