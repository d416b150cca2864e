-- Colours, rectangles, string conversion for those and for vectors, and additions to the `math`
-- library.
local host, globals = ...

local error, rawget, setmetatable, type = error, rawget, setmetatable, type
local floor, is_vector = math.floor, host.is_vector

local function format_numbers(self)
  return "(" .. string.format(string.rep("%g", #self, ", "), table.unpack(self)) .. ")"
end

local function concatenate(a, b) return globals.tostring(a) .. globals.tostring(b) end

-- Vectors and actors share one metatable.
local format_actor = host.shared_metatable.__tostring
function host.shared_metatable.__tostring(self) return (is_vector(self) and format_numbers or format_actor)(self) end
host.shared_metatable.__concat = concatenate

-- Defines an immutable value class. The numbers are array items, so any list of numbers can be used
-- instead, and assigning to a named field is an error rather than a silent change to a copy of a
-- component's field.
local function define_class(name, fields)
  local metatable = { __metatable = name, __tostring = format_numbers, __concat = concatenate }
  function metatable.__index(self, key) return rawget(self, fields[key]) end
  function metatable.__newindex()
    error("a " .. name .. " cannot be changed; make a new one and assign that", 0)
  end
  function metatable.__eq(a, b) return a[1] == b[1] and a[2] == b[2] and a[3] == b[3] and a[4] == b[4] end
  host.classes[name] = metatable
  return metatable
end

local function check_number(value, default)
  if type(value) == "number" then return value end
  if value == nil and default then return default end
  error("expected a number, found " .. type(value), 0)
end

local Color = define_class("color", { r = 1, g = 2, b = 3, a = 4 })
local Rect = define_class("rect", { x = 1, y = 2, width = 3, height = 4 })

function globals.color(r, g, b, a)
  return setmetatable({ check_number(r), check_number(g), check_number(b), check_number(a, 1) }, Color)
end

function globals.rect(x, y, width, height)
  return setmetatable({ check_number(x), check_number(y), check_number(width), check_number(height) }, Rect)
end

function math.clamp(value, low, high) return value < low and low or value > high and high or value end

function math.lerp(from, to, fraction) return from + (to - from) * fraction end

function math.sign(value) return value > 0 and 1 or value < 0 and -1 or 0 end

function math.round(value) return value < 0 and -floor(0.5 - value) or floor(value + 0.5) end

function math.move_toward(from, to, step) return from + math.clamp(to - from, -step, step) end

-- SplitMix64
function math.generator(seed)
  local state = math.tointeger(seed) or error("math.generator: expected an integer seed", 0)
  return function(low, high)
    state = state + 0x9e3779b97f4a7c15
    local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    local fraction = ((bits ~ bits >> 31) >> 11) * 0x1p-53
    if not low then return fraction end
    if not high then low, high = 1, low end
    return low + floor(fraction * (high - low + 1))
  end
end
