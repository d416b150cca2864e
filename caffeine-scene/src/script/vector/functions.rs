//! The constructors, operators and methods of vectors.
#![expect(unsafe_code, reason = "Lua's C API")]

use std::ffi::c_int;

use caffeine_math::nalgebra::Vector3;
use rlua::{Lua, Result, Table, ffi::lua_CFunction, lua_State};

use super::{
    CREATE_FUNCTION_KEY, LuaVector, READ_FUNCTION_KEY,
    stack::{LuaStack, PushResults},
};
use crate::script::metatable::create_presized_table;

/// Expands each `name => closure` pair to a named Lua C function. The closure receives the
/// arguments.
macro_rules! functions {
    ($($name:expr => |$arguments:ident| $body:expr,)*) => {
        [$({
            /// # Safety
            /// Only Lua may call this, as a C function.
            unsafe extern "C-unwind" fn function(state: *mut lua_State) -> c_int {
                // SAFETY: Lua has called this, and the bodies hold only numbers.
                let $arguments = unsafe { LuaStack::new(state) };
                $body.push_onto($arguments)
            }
            ($name, function as lua_CFunction)
        }),*]
    };
}

/// Adds the vector functions to `globals`, `host` and the `metatable` that vectors share with
/// actors. Returns the member table, which maps each key to a method or an axis index.
pub(in crate::script) fn bind_vector_functions<'lua>(
    lua: &'lua Lua,
    globals: &Table,
    host: &Table,
    metatable: &Table,
) -> Result<Table<'lua>> {
    let members = create_presized_table(lua)?;
    let add = |table: &Table, functions: &[(&str, lua_CFunction)]| {
        functions.iter().try_for_each(|&(name, function)| {
            // SAFETY: `functions!` generates only valid Lua C functions.
            table.raw_set(name, unsafe { lua.create_c_function(function) }?)
        })
    };
    add(globals, &list_constructors())?;
    add(metatable, &list_operators())?;
    add(&members, &list_methods())?;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        members.raw_set(name, axis)?;
        members.raw_set(axis + 1, axis)?;
    }
    add(host, &list_host_functions())?;
    for name in [CREATE_FUNCTION_KEY, READ_FUNCTION_KEY] {
        lua.set_named_registry_value(name, host.raw_get::<_, rlua::Function>(name)?)?;
    }
    Ok(members)
}

fn list_constructors() -> [(&'static str, lua_CFunction); 2] {
    functions! {
        "vec2" => |stack| LuaVector::new(read_number_or_zero(stack, 1), read_number_or_zero(stack, 2), None),
        "vec3" => |stack| LuaVector::new(read_number_or_zero(stack, 1), read_number_or_zero(stack, 2), Some(read_number_or_zero(stack, 3))),
    }
}

fn list_operators() -> [(&'static str, lua_CFunction); 8] {
    functions! {
        "__len" => |stack| stack.read_vector(1).numbers().len(),
        "__add" => |stack| stack.read_vector(1).combine(stack.read_vector(2), |a, b| a + b),
        "__sub" => |stack| stack.read_vector(1).combine(stack.read_vector(2), |a, b| a - b),
        "__mul" => |stack| match stack.try_read_vector(1) {
            Some(vector) => vector.with_numbers(vector.numbers.component_mul(&read_scale_factors(stack, 2))),
            None => stack.read_vector(2).scale(stack.read_number(1)),
        },
        "__div" => |stack| {
            let vector = stack.read_vector(1);
            vector.with_numbers(vector.numbers.component_div(&read_scale_factors(stack, 2)))
        },
        "__unm" => |stack| stack.read_vector(1).scale(-1.0),
        "__eq" => |stack| stack.try_read_vector(1) == stack.try_read_vector(2),
        // Actors come first, so that `pairs` has an order for any keys.
        "__lt" => |stack| match (stack.try_read_handle(1), stack.try_read_handle(2)) {
            (Some(a), Some(b)) => a < b,
            (None, None) => stack.read_vector(1).to_tuple() < stack.read_vector(2).to_tuple(),
            (first, _) => first.is_some(),
        },
    }
}

fn list_methods() -> [(&'static str, lua_CFunction); 9] {
    functions! {
        "length" => |stack| stack.read_vector(1).numbers.norm(),
        "normalized" => |stack| {
            let vector = stack.read_vector(1);
            vector.with_numbers(vector.numbers.try_normalize(0.0).unwrap_or(vector.numbers))
        },
        "distance" => |stack| (stack.read_vector(1).numbers - stack.read_vector(2).numbers).norm(),
        "dot" => |stack| stack.read_vector(1).numbers.dot(&stack.read_vector(2).numbers),
        "cross" => |stack| LuaVector { has_z: true, ..stack.read_vector(1).combine(stack.read_vector(2), |a, b| a.cross(&b)) },
        "lerp" => |stack| stack.read_vector(1).combine(stack.read_vector(2), |a, b| a + (b - a) * stack.read_number(3)),
        "angle" => |stack| {
            let (x, y, _) = stack.read_vector(1).to_tuple();
            libm::atan2(y, x).to_degrees()
        },
        "rotated" => |stack| {
            let vector = stack.read_vector(1);
            let (sin, cos) = libm::sincos(stack.read_number(2).to_radians());
            let (x, y, z) = vector.to_tuple();
            LuaVector::new(x * cos - y * sin, x * sin + y * cos, z)
        },
        "unpack" => |stack| stack.read_vector(1).to_tuple(),
    }
}

fn list_host_functions() -> [(&'static str, lua_CFunction); 3] {
    functions! {
        "is_vector" => |stack| stack.try_read_userdata_vector(1).is_some(),
        CREATE_FUNCTION_KEY => |stack| LuaVector::new(stack.read_number(1), stack.read_number(2), stack.read_optional_number(3)),
        READ_FUNCTION_KEY => |stack| stack.read_vector(1).to_tuple(),
    }
}

#[inline(always)]
fn read_number_or_zero(arguments: LuaStack, index: c_int) -> f64 {
    arguments.read_optional_number(index).unwrap_or(0.0)
}

/// Reads argument `index`, a number or a vector, as a scale factor for each axis.
#[inline(always)]
fn read_scale_factors(arguments: LuaStack, index: c_int) -> Vector3<f64> {
    arguments.try_read_number(index).map_or_else(
        || {
            let (x, y, z) = arguments.read_vector(index).to_tuple();
            Vector3::new(x, y, z.unwrap_or(1.0))
        },
        Vector3::repeat,
    )
}

impl LuaVector {
    /// Returns a vector of `numbers` with the same dimension as `self`.
    #[inline(always)]
    fn with_numbers(self, numbers: Vector3<f64>) -> Self {
        Self::new(numbers.x, numbers.y, self.has_z.then_some(numbers.z))
    }

    #[inline(always)]
    fn scale(self, factor: f64) -> Self {
        self.with_numbers(self.numbers * factor)
    }

    /// Combines two vectors with `operation`. The result has the larger of their dimensions.
    #[inline(always)]
    fn combine(
        self,
        other: Self,
        operation: impl Fn(Vector3<f64>, Vector3<f64>) -> Vector3<f64>,
    ) -> Self {
        Self { numbers: operation(self.numbers, other.numbers), has_z: self.has_z || other.has_z }
    }
}
