-- `pairs` and `next` in an order that does not depend on addresses or on a table's history.
--
-- The sorted keys of a large table are cached. The interpreter (`vm/lua_config.h`) reports the keys
-- that such a table gains, so finding its first key never takes a scan.
local host = ...

local next, rawget, setmetatable, type = next, rawget, setmetatable, type
local sort, math_type, tointeger = table.sort, math.type, math.tointeger
local get_raw_metatable, watch_table = host.debug.getmetatable, host.watch_table

local MIN_CACHED_KEYS = 32
local WEAK_KEYS = { __mode = "k" }

-- The interpreter numbers each object when it first becomes a key. Item 1 is the last number.
local key_ids = setmetatable({ 0 }, WEAK_KEYS)
-- For each large table: its sorted `keys`, the index `start` before which all were removed, and a
-- `heap` of keys that were added since. The interpreter appends added keys to the array part.
local orders = setmetatable({}, WEAK_KEYS)
-- For each table that `next` was given a key of: its sorted `keys` and their `indices`.
local traversals = setmetatable({}, WEAK_KEYS)

local registry = host.debug.getregistry()
registry[-1], registry[-2] = key_ids, orders

local USERDATA, BOOLEAN, OBJECT = 3, 4, 5
local RANKS = { number = 1, string = 2, userdata = USERDATA, boolean = BOOLEAN }

local function key_precedes(a, b)
  local rank, other_rank = RANKS[type(a)] or OBJECT, RANKS[type(b)] or OBJECT
  if rank ~= other_rank then return rank < other_rank end
  if rank < USERDATA then return a < b end
  if rank == BOOLEAN then return b and not a end
  -- Equal 3D vectors are distinct keys, so their ids break the tie.
  if rank == USERDATA and a ~= b then return a < b end
  return (key_ids[a] or 0) < (key_ids[b] or 0)
end

local function object_precedes(a, b) return key_ids[a] < key_ids[b] end

-- Returns the keys of `target` in order, including `removed_key` if it is not nil.
local function get_sorted_keys(target, removed_key)
  local keys, count, kind, is_mixed, is_sequence = {}, 0, nil, false, true
  if removed_key ~= nil then keys[1], count, is_mixed = removed_key, 1, true end
  for key in next, target do
    count = count + 1
    keys[count] = key
    if key ~= count then is_sequence = false end
    local key_type = type(key)
    if kind == nil then kind = key_type elseif kind ~= key_type then is_mixed = true end
    if key_type == "userdata" and key_ids[key] then is_mixed = true end
  end
  if is_mixed or kind == "boolean" then
    sort(keys, key_precedes)
  elseif not is_sequence then
    sort(keys, not RANKS[kind] and object_precedes or nil)
  end
  return keys
end

-- Returns the sorted keys of `target`, and caches them if it is large. The keys of a weak table are
-- not cached, since that would keep them alive.
local function rebuild_order(target)
  local keys = get_sorted_keys(target)
  orders[target] = nil
  if #keys >= MIN_CACHED_KEYS then
    local metatable = get_raw_metatable(target)
    if not (metatable and rawget(metatable, "__mode")) then
      orders[target], traversals[target] = { keys = keys, start = 1, heap = {} }, nil
      watch_table(target)
    end
  end
  return keys
end

local function push_key(heap, key)
  local index = #heap + 1
  while index > 1 and key_precedes(key, heap[index // 2]) do
    heap[index] = heap[index // 2]
    index = index // 2
  end
  heap[index] = key
end

local function pop_key(heap)
  local count = #heap - 1
  local key, index = heap[count + 1], 1
  heap[count + 1] = nil
  if count == 0 then return end
  while 2 * index <= count do
    local child = 2 * index
    if child < count and key_precedes(heap[child + 1], heap[child]) then child = child + 1 end
    if not key_precedes(heap[child], key) then break end
    heap[index] = heap[child]
    index = child
  end
  heap[index] = key
end

-- Advances `order.start` past the keys that were removed from `target`, and returns it.
local function skip_removed_keys(target, order)
  local keys, start = order.keys, order.start
  while keys[start] ~= nil and rawget(target, keys[start]) == nil do start = start + 1 end
  order.start = start
  return start
end

local function scan_for_first_key(target)
  local traversal, first, count = traversals[target], nil, 0
  for key in next, target do
    if first == nil or key_precedes(key, first) then first = key end
    if traversal and not traversal.indices[key] then traversal, traversals[target] = nil, nil end
    count = count + 1
  end
  if count >= MIN_CACHED_KEYS then rebuild_order(target) end
  return first
end

-- Returns the first key of `target`. Also discards its traversal if it has gained a key.
local function find_first_key(target)
  local order = orders[target]
  if not order or #order + #order.heap > #order.keys then
    orders[target] = nil
    return scan_for_first_key(target)
  end
  local heap = order.heap
  for i = #order, 1, -1 do
    local key = order[i]
    order[i], traversals[target] = nil, nil
    push_key(heap, math_type(key) == "float" and tointeger(key) or key)
  end
  while heap[1] ~= nil and rawget(target, heap[1]) == nil do pop_key(heap) end
  local first, first_added = order.keys[skip_removed_keys(target, order)], heap[1]
  if first_added ~= nil and (first == nil or key_precedes(first_added, first)) then return first_added end
  return first
end

local function find_next_key(target, key)
  local traversal = traversals[target]
  if not (traversal and traversal.indices[key]) then
    local removed_key = nil
    if rawget(target, key) == nil then removed_key = key end
    traversal = { keys = get_sorted_keys(target, removed_key), indices = {} }
    for index, sorted_key in ipairs(traversal.keys) do traversal.indices[sorted_key] = index end
    traversals[target] = traversal
  end
  local keys = traversal.keys
  for i = traversal.indices[key] + 1, #keys do
    if rawget(target, keys[i]) ~= nil then return keys[i] end
  end
  return nil
end

local key_order = {}

function key_order.get_next_entry(target, key)
  if key == nil then key = find_first_key(target) else key = find_next_key(target, key) end
  if key == nil then return nil end
  return key, rawget(target, key)
end

function key_order.create_iterator(target)
  local order, keys, index, removed_count = orders[target], nil, 0, 0
  if order and order[1] == nil and order.heap[1] == nil then
    keys, index = order.keys, skip_removed_keys(target, order) - 1
  else
    keys = rebuild_order(target)
  end
  return function()
    while true do
      index = index + 1
      local key = keys[index]
      if key == nil then
        if 2 * removed_count > index then orders[target] = nil end
        return nil
      end
      local value = rawget(target, key)
      if value ~= nil then return key, value end
      removed_count = removed_count + 1
    end
  end
end

return key_order
