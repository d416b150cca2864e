-- Script `properties`: the defaults that a script declares, and an entity's overrides of them.
local host, globals = ...

local getmetatable, next, rawget, setmetatable, type = getmetatable, next, rawget, setmetatable, type
local classes, is_vector = host.classes, host.is_vector
local Reference = { __metatable = "reference" }

globals.property = {
  entity = function() return setmetatable({ kind = "entity" }, Reference) end,
  asset = function(asset_type)
    if type(asset_type) ~= "string" then error('property.asset: expected an asset type, such as "Prefab"', 0) end
    return setmetatable({ kind = "asset", asset_type = asset_type }, Reference)
  end,
}

local properties = {}

-- Returns the property kind of a default value.
local function get_kind(default)
  local class = type(default) == "table" and getmetatable(default)
  if class == "reference" then return default.kind end
  return classes[class] and class or is_vector(default) and "vector" or type(default)
end

-- Returns a copy of a script's property declarations, and sets its unassigned references to nil.
function properties.declare(script)
  local values = rawget(script, "properties")
  if values == nil then return nil end
  local declared = {}
  if type(values) ~= "table" then error("a script's properties must be a table, found " .. type(values), 0) end
  for name, default in next, values do
    declared[name] = default
    if type(default) == "table" and getmetatable(default) == "reference" then values[name] = nil end
  end
  return declared
end

function properties.list(declared)
  local list = {}
  for name, default in next, declared or {} do
    local kind = get_kind(default)
    local is_reference = kind == "entity" or kind == "asset"
    local is_value = kind == "number" or kind == "string" or kind == "boolean" or kind == "vector" or classes[kind]
    if type(name) == "string" then
      list[#list + 1] = { name = name, kind = kind, asset_type = is_reference and default.asset_type or nil }
      if is_value then list[#list].default = default end
    end
  end
  return list
end

-- The script may modify the value that it receives, and `apply` compares against the saved
-- original.
local function deep_copy(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in next, value do copy[key] = deep_copy(item) end
  return setmetatable(copy, classes[getmetatable(value)])
end

-- Converts `saved` to the kind of `default`. Returns true and the value, or false and the expected
-- kind.
local function coerce_value(saved, default)
  local kind = get_kind(default)
  if kind == "entity" then
    return true, type(saved) == "string" and host.get_actor_by_id(saved) or get_kind(saved) == "userdata" and saved or nil
  elseif kind == "asset" and type(saved) == "string" then
    return true, host.get_asset_path(saved)
  elseif kind == "vector" then
    if (type(saved) ~= "table" and not is_vector(saved)) or #saved ~= #default then return false, kind end
    local is_valid, vector = pcall(globals["vec" .. #saved], table.unpack(saved))
    return is_valid, is_valid and vector or kind
  elseif classes[kind] then
    if type(saved) ~= "table" or #saved ~= #default then return false, kind end
    return true, setmetatable(deep_copy(saved), classes[kind])
  elseif kind == "number" and type(saved) == "number" and math.type(default) == "integer" then
    return true, math.tointeger(saved) or saved
  elseif kind == "nil" or kind == type(saved) then
    return true, deep_copy(saved)
  end
  return false, kind
end

local function deep_equal(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in next, a do if not deep_equal(value, rawget(b, key)) then return false end end
  for key in next, b do if rawget(a, key) == nil then return false end end
  return true
end

-- Applies to `instance` those `saved` values that have changed since they were last applied.
function properties.apply(instance, saved)
  if not (saved or instance.applied) then return end
  local values = rawget(instance.script, "properties")
  local declared, previous = instance.declared or {}, instance.applied or {}
  instance.applied = saved
  if type(values) ~= "table" then return end
  for name in next, previous do
    local default = declared[name]
    if not saved or saved[name] == nil then
      if type(default) == "table" and getmetatable(default) == "reference" then default = nil end
      values[name] = default
    end
  end
  for name, value in globals.pairs(saved or {}) do
    if not deep_equal(value, previous[name]) then
      local is_valid, result = coerce_value(value, declared[name])
      if is_valid then
        values[name] = result
      else
        host.warn(instance.actor, instance.file.path .. ": the property " .. name .. " is not saved as a " .. result)
      end
    end
  end
end

-- After a reload, a property keeps its value unless that equals the old default.
function properties.migrate(old, old_declared, new)
  local old_values, new_values = rawget(old, "properties"), rawget(new, "properties")
  if type(old_values) ~= "table" or type(new_values) ~= "table" then return end
  for name, value in next, old_values do
    local default = old_declared and old_declared[name]
    -- A table's contents may have changed, whereas a colour is immutable.
    local is_default = value == default and (type(value) ~= "table" or classes[getmetatable(value)])
    if not is_default and (new_values[name] == nil or get_kind(new_values[name]) == get_kind(value)) then
      new_values[name] = value
    end
  end
end

return properties
