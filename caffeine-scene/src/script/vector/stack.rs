//! Reads and pushes vectors on the Lua stack, under the rules of
//! [`transform_ffi`](super::super::transform_ffi).
#![expect(unsafe_code, reason = "Lua's C API")]

use std::ffi::{CStr, c_int};

use caffeine_ecs::Vector as Numbers;
use rlua::{ffi, lua_State};

use super::LuaVector;
use crate::script::handle::ActorHandle;

/// The contents of the full userdata of a vector that is not packed.
type BoxedVector = (f32, f32, Option<f32>);

/// The arguments and results of a running C function.
#[derive(Clone, Copy)]
pub(in crate::script) struct LuaStack(*mut lua_State);

/// The return values of a Lua C function.
pub(super) trait PushResults {
    /// Pushes the values onto `stack`, and returns their count.
    fn push_onto(self, stack: LuaStack) -> c_int;
}

impl LuaStack {
    /// # Safety
    /// `state` must be running a C function called by Lua, so that there are 20 free slots. That
    /// function must hold no value with a destructor, since these methods raise Lua errors.
    #[inline(always)]
    pub(in crate::script) unsafe fn new(state: *mut lua_State) -> Self {
        Self(state)
    }

    /// Reads argument `index` if it is a vector, or a list of two or three numbers.
    #[inline(always)]
    pub(in crate::script) fn try_read_vector(self, index: c_int) -> Option<LuaVector> {
        self.try_read_userdata_vector(index)
            .or_else(|| LuaVector::from_field(self.try_read_list(index)?))
    }

    #[inline(always)]
    pub(super) fn try_read_userdata_vector(self, index: c_int) -> Option<LuaVector> {
        // SAFETY: an index past the arguments reads as none, and the pointer is only read as bits.
        unsafe {
            match ffi::lua_type(self.0, index) {
                ffi::LUA_TLIGHTUSERDATA => {
                    LuaVector::from_pointer(ffi::lua_touserdata(self.0, index))
                }
                ffi::LUA_TUSERDATA => self.try_read_boxed(index),
                _ => None,
            }
        }
    }

    /// Reads argument `index` if it is a vector, or a list of up to four numbers such as a colour.
    pub(in crate::script) fn try_read_numbers(self, index: c_int) -> Option<Numbers> {
        self.try_read_userdata_vector(index)
            .map(LuaVector::to_field)
            .or_else(|| self.try_read_list(index))
    }

    pub(in crate::script) fn push(self, vector: LuaVector) {
        vector.push_onto(self);
    }

    #[inline(always)]
    pub(super) fn read_vector(self, index: c_int) -> LuaVector {
        self.try_read_vector(index).unwrap_or_else(|| self.raise_type_error(index, c"a vector"))
    }

    /// Reads argument `index` if it is a number. Numeric strings are not converted.
    #[inline(always)]
    pub(super) fn try_read_number(self, index: c_int) -> Option<f64> {
        // SAFETY: as in `try_read_userdata_vector`.
        unsafe {
            (ffi::lua_type(self.0, index) == ffi::LUA_TNUMBER)
                .then(|| ffi::lua_tonumber(self.0, index))
        }
    }

    #[inline(always)]
    pub(super) fn read_number(self, index: c_int) -> f64 {
        self.try_read_number(index).unwrap_or_else(|| self.raise_type_error(index, c"a number"))
    }

    #[inline(always)]
    pub(super) fn read_optional_number(self, index: c_int) -> Option<f64> {
        // SAFETY: as in `try_read_userdata_vector`.
        let is_absent = || unsafe { ffi::lua_isnoneornil(self.0, index) } != 0;
        self.try_read_number(index).or_else(|| (!is_absent()).then(|| self.read_number(index)))
    }

    pub(super) fn try_read_handle(self, index: c_int) -> Option<ActorHandle> {
        // SAFETY: as in `try_read_userdata_vector`.
        ActorHandle::from_pointer(unsafe { ffi::lua_touserdata(self.0, index) })
    }

    /// Pushes the member of the vector in argument 1 that the key in argument 2 names. The table at
    /// stack index `members` maps each key to a method or an axis index.
    #[inline(always)]
    pub(in crate::script) fn push_member(self, members: c_int) -> c_int {
        // SAFETY: a raw read of a table cannot raise an error.
        unsafe {
            ffi::lua_pushvalue(self.0, 2);
            if ffi::lua_rawget(self.0, members) != ffi::LUA_TNUMBER {
                return 1;
            }
            let axis = ffi::lua_tointeger(self.0, -1) as usize;
            self.read_vector(1).numbers().get(axis).map_or(0, |number| number.push_onto(self))
        }
    }

    #[inline]
    fn try_read_boxed(self, index: c_int) -> Option<LuaVector> {
        // SAFETY: the argument is a full userdata, and only `push_boxed` gives one this metatable.
        unsafe {
            (ffi::lua_getmetatable(self.0, index) != 0).then(|| self.push_metatable())?;
            let is_vector = ffi::lua_rawequal(self.0, -1, -2) != 0;
            ffi::lua_pop(self.0, 2);
            let read = || ffi::lua_touserdata(self.0, index).cast::<BoxedVector>().read();
            is_vector
                .then(read)
                .map(|(x, y, z)| LuaVector::new(x.into(), y.into(), z.map(f64::from)))
        }
    }

    #[inline]
    fn push_boxed(self, vector: LuaVector) {
        let (x, y, z) = vector.to_tuple();
        // SAFETY: Lua gives memory that is aligned for any number, or else raises an error.
        unsafe {
            let memory =
                ffi::lua_newuserdatauv(self.0, size_of::<BoxedVector>(), 0).cast::<BoxedVector>();
            memory.write((x as f32, y as f32, z.map(|z| z as f32)));
            self.push_metatable();
            ffi::lua_setmetatable(self.0, -2);
        }
    }

    /// Pushes the metatable that all light userdata share.
    #[inline(always)]
    fn push_metatable(self) {
        // SAFETY: `install_metatable` sets it before any script runs.
        unsafe {
            ffi::lua_pushlightuserdata(self.0, std::ptr::null_mut());
            ffi::lua_getmetatable(self.0, -1);
            ffi::lua_replace(self.0, -2);
        }
    }

    #[inline(never)]
    fn try_read_list(self, index: c_int) -> Option<Numbers> {
        let mut numbers = Numbers::default();
        // SAFETY: the argument is checked to be a table, and a raw read cannot raise an error.
        unsafe {
            (ffi::lua_type(self.0, index) == ffi::LUA_TTABLE).then_some(())?;
            for item_index in 1..=ffi::lua_rawlen(self.0, index) {
                ffi::lua_rawgeti(self.0, index, item_index as i64);
                let number = self.try_read_number(-1);
                ffi::lua_pop(self.0, 1);
                numbers.push(number? as f32).then_some(())?;
            }
        }
        Some(numbers)
    }

    #[cold]
    fn raise_type_error(self, index: c_int, expected: &CStr) -> ! {
        let is_handle = self.try_read_handle(index).is_some();
        // SAFETY: the format has a C string for each `%s`.
        unsafe {
            let found = match ffi::lua_type(self.0, index) {
                ffi::LUA_TLIGHTUSERDATA if is_handle => c"an actor".as_ptr(),
                ffi::LUA_TLIGHTUSERDATA | ffi::LUA_TUSERDATA => c"a vector".as_ptr(),
                ffi::LUA_TNONE => {
                    c"nothing; was a method called with a dot instead of a colon?".as_ptr()
                }
                kind => ffi::lua_typename(self.0, kind),
            };
            ffi::lua_pushfstring(
                self.0,
                c"expected %s, found %s".as_ptr(),
                expected.as_ptr(),
                found,
            );
            ffi::lua_error(self.0)
        }
    }
}

impl PushResults for LuaVector {
    #[inline(always)]
    fn push_onto(self, stack: LuaStack) -> c_int {
        match self.to_pointer() {
            // SAFETY: there is a free slot.
            Some(pointer) => unsafe { ffi::lua_pushlightuserdata(stack.0, pointer) },
            None => stack.push_boxed(self),
        }
        1
    }
}

impl PushResults for f64 {
    #[inline(always)]
    fn push_onto(self, stack: LuaStack) -> c_int {
        // SAFETY: there is a free slot.
        unsafe { ffi::lua_pushnumber(stack.0, self) };
        1
    }
}

impl PushResults for usize {
    fn push_onto(self, stack: LuaStack) -> c_int {
        // SAFETY: there is a free slot.
        unsafe { ffi::lua_pushinteger(stack.0, self as i64) };
        1
    }
}

impl PushResults for bool {
    fn push_onto(self, stack: LuaStack) -> c_int {
        // SAFETY: there is a free slot.
        unsafe { ffi::lua_pushboolean(stack.0, self.into()) };
        1
    }
}

impl PushResults for (f64, f64, Option<f64>) {
    fn push_onto(self, stack: LuaStack) -> c_int {
        self.0.push_onto(stack) + self.1.push_onto(stack) + self.2.map_or(0, |z| z.push_onto(stack))
    }
}
