//! The Lua representation of vectors. A 2D vector is packed into a light userdata, so 2D arithmetic
//! does not allocate. A 3D vector does not fit, and takes one small allocation.

mod functions;
mod stack;

use std::ffi::c_void;

use caffeine_math::nalgebra::Vector3;
use rlua::{Function, IntoLua, LightUserData, Lua, Result, Value};

pub(super) use self::{functions::bind_vector_functions, stack::LuaStack};
use super::handle::ActorHandle;

/// The registry keys of the functions that create and read a boxed vector.
const CREATE_FUNCTION_KEY: &str = "make vector";
const READ_FUNCTION_KEY: &str = "read vector";

/// A 2D or 3D vector. It is computed in double precision and stored in single, like the engine's
/// vectors.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LuaVector {
    /// Z is 0 unless `has_z` is set.
    numbers: Vector3<f64>,
    has_z: bool,
}

impl LuaVector {
    #[inline(always)]
    pub(super) fn new(x: f64, y: f64, z: Option<f64>) -> Self {
        Self { numbers: Vector3::new(x, y, z.unwrap_or(0.0)), has_z: z.is_some() }
    }

    /// Creates a vector from `numbers`. Returns `None` unless there are two or three.
    pub(super) fn from_numbers(numbers: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut numbers = numbers.into_iter();
        let vector = Self::new(numbers.next()?, numbers.next()?, numbers.next());
        numbers.next().is_none().then_some(vector)
    }

    pub(super) fn from_field(numbers: caffeine_ecs::Vector) -> Option<Self> {
        Self::from_numbers(numbers.iter().map(|&number| number.into()))
    }

    pub(super) fn to_field(self) -> caffeine_ecs::Vector {
        let mut numbers = caffeine_ecs::Vector::default();
        for &number in self.numbers() {
            _ = numbers.push(number as f32);
        }
        numbers
    }

    /// Returns the vector that `value` holds. A list does not count as a vector.
    pub(super) fn from_value(value: &Value, lua: &Lua) -> Result<Option<Self>> {
        match value {
            Value::LightUserData(LightUserData(pointer)) => Ok(Self::from_pointer(*pointer)),
            Value::UserData(_) => {
                let (x, y, z) =
                    lua.named_registry_value::<Function>(READ_FUNCTION_KEY)?.call(value)?;
                Ok(Some(Self::new(x, y, z)))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn numbers(&self) -> &[f64] {
        &self.numbers.as_slice()[..2 + usize::from(self.has_z)]
    }

    #[inline(always)]
    pub(super) fn to_tuple(self) -> (f64, f64, Option<f64>) {
        (self.numbers.x, self.numbers.y, self.has_z.then_some(self.numbers.z))
    }

    /// Returns the components as `f32`, or `None` if any is infinite or NaN.
    #[inline]
    pub(super) fn to_finite_tuple(self) -> Option<(f32, f32, Option<f32>)> {
        let [[x, y, z]] = self.numbers.map(|number| number as f32).data.0;
        [x, y, z].iter().all(|number| number.is_finite()).then_some((x, y, self.has_z.then_some(z)))
    }

    #[inline(always)]
    fn from_pointer(pointer: *mut c_void) -> Option<Self> {
        let bits = pointer.addr() as u64;
        let [x, y] = [((bits >> 32) as u32).rotate_right(1), bits as u32];
        (ActorHandle::from_pointer(pointer).is_none())
            .then(|| Self::new(f32::from_bits(x).into(), f32::from_bits(y).into(), None))
    }

    /// Packs a 2D vector. X's exponent is in the top bits, so only an x beyond 2^65 would collide
    /// with the tag of an [`ActorHandle`], and it is not packed.
    #[inline(always)]
    fn to_pointer(self) -> Option<*mut c_void> {
        // Adding zero turns −0 into 0, so that equal vectors have equal bits.
        let (x, y) = (self.numbers.x as f32 + 0.0, self.numbers.y as f32 + 0.0);
        let bits = u64::from(x.to_bits().rotate_left(1)) << 32 | u64::from(y.to_bits());
        let pointer = std::ptr::without_provenance_mut(bits as usize);
        (!self.has_z && ActorHandle::from_pointer(pointer).is_none()).then_some(pointer)
    }
}

impl<'lua> IntoLua<'lua> for LuaVector {
    fn into_lua(self, lua: &'lua Lua) -> Result<Value<'lua>> {
        match self.to_pointer() {
            Some(pointer) => Ok(Value::LightUserData(LightUserData(pointer))),
            None => {
                lua.named_registry_value::<Function>(CREATE_FUNCTION_KEY)?.call(self.to_tuple())
            }
        }
    }
}
