//! The transform accessors, which nearly every script calls on every tick, written against Lua's C
//! API. With the safe wrappers, 10,000 moving scripts take over twice as long.
//!
//! Lua raises an error by `longjmp`, so no function here holds a value with a destructor during a
//! call that can raise one.
#![expect(unsafe_code, reason = "Lua's C API")]

use std::{
    cell::RefCell,
    ffi::{CStr, c_int},
    rc::Rc,
};

use caffeine_ecs::Transform;
use caffeine_math::{Rotation, Vec3};
use rlua::{Function, Lua, Result, ffi, lua_State};

use super::{
    handle::{ActorHandle, DESTROYED_MESSAGE},
    vector::LuaStack,
};
use crate::runtime::Level;

/// Reads or writes one property of a transform as three numbers.
pub(super) trait TransformAccessor {
    fn read(transform: &Transform) -> Vec3;

    fn write(transform: &mut Transform, numbers: Vec3);
}

macro_rules! accessor {
    ($name:ident, |$from:pat_param| $read:expr, |$to:ident, $numbers:ident| $write:expr) => {
        pub(super) struct $name;

        impl TransformAccessor for $name {
            #[inline]
            fn read($from: &Transform) -> Vec3 {
                $read
            }

            #[inline]
            fn write($to: &mut Transform, $numbers: Vec3) {
                $write;
            }
        }
    };
}

accessor!(Position, |transform| transform.position, |transform, position| {
    transform.position = position
});
accessor!(Scale, |transform| transform.scale, |transform, scale| transform.scale = scale);
accessor!(EulerAngles, |transform| transform.rotation.degrees(), |transform, degrees| {
    transform.rotation = Rotation::from_degrees(degrees.x, degrees.y, degrees.z)
});
accessor!(Translate, |_| Vec3::zeros(), |transform, offset| {
    transform.position = (transform.position + offset).map(|axis| axis.clamp(f32::MIN, f32::MAX))
});
accessor!(Rotate, |_| Vec3::zeros(), |transform, delta| {
    let degrees = transform.rotation.degrees() + delta.map(|angle| angle % 360.0);
    EulerAngles::write(transform, degrees.map(|angle| angle % 360.0))
});

/// Creates a method that returns three numbers.
pub(super) fn create_getter<A: TransformAccessor>(lua: &Lua) -> Result<Function<'_>> {
    // SAFETY: `get_transform` follows the protocol of a Lua C function, and `store_level_pointer`
    // is called before it can run.
    unsafe { lua.create_c_function(get_transform::<A>) }
}

/// Creates a method that takes two or three numbers, or a vector.
pub(super) fn create_setter<A: TransformAccessor>(lua: &Lua) -> Result<Function<'_>> {
    // SAFETY: as above.
    unsafe { lua.create_c_function(set_transform::<A>) }
}

/// # Safety
/// Only Lua may call this, after [`store_level_pointer`].
unsafe extern "C-unwind" fn get_transform<A: TransformAccessor>(state: *mut lua_State) -> c_int {
    // SAFETY: Lua has called this, so `state` is running and has 20 free slots.
    unsafe {
        let read = |handle: ActorHandle, level: &mut Level| {
            Some(A::read(handle.entity(level)?.transform()))
        };
        let numbers = with_actor(state, read);
        for &number in &numbers {
            ffi::lua_pushnumber(state, number.into());
        }
    }
    3
}

/// # Safety
/// Only Lua may call this, after [`store_level_pointer`].
unsafe extern "C-unwind" fn set_transform<A: TransformAccessor>(state: *mut lua_State) -> c_int {
    // SAFETY: as in `get_transform`.
    unsafe {
        let numbers = match (
            read_finite_number(state, 2),
            read_finite_number(state, 3),
            read_finite_number(state, 4),
        ) {
            (Some(x), Some(y), Some(z)) => (x, y, Some(z)),
            _ => read_vector_arguments(state),
        };
        with_actor(state, |handle, level| {
            let transform = handle.entity_mut(level)?.into_transform();
            let z = numbers.2.unwrap_or_else(|| A::read(transform).z);
            A::write(transform, Vec3::new(numbers.0, numbers.1, z));
            Some(())
        });
    }
    0
}

/// Reads a vector or two numbers from argument 2 on, or raises a Lua error.
///
/// # Safety
/// `state` must be running a C function whose frames hold no value with a destructor.
#[inline(never)]
unsafe fn read_vector_arguments(state: *mut lua_State) -> (f32, f32, Option<f32>) {
    // SAFETY: guaranteed by the caller.
    unsafe {
        let numbers = match LuaStack::new(state).try_read_vector(2) {
            Some(vector) => vector.to_finite_tuple(),
            None if ffi::lua_isnoneornil(state, 4) == 0 => None,
            None => read_finite_number(state, 2)
                .zip(read_finite_number(state, 3))
                .map(|(x, y)| (x, y, None)),
        };
        numbers.unwrap_or_else(|| {
            raise_error(
                state,
                c"expected an actor and then two or three finite numbers, or a vector",
            )
        })
    }
}

/// # Safety
/// `state` must be running a C function, and `index` must be within its stack space.
#[inline(always)]
unsafe fn read_finite_number(state: *mut lua_State, index: c_int) -> Option<f32> {
    let mut is_number = 0;
    // SAFETY: an index past the arguments, within the free slots, reads as nil.
    let number = unsafe { ffi::lua_tonumberx(state, index, &raw mut is_number) } as f32;
    (is_number != 0 && number.is_finite()).then_some(number)
}

/// Calls `action` with the first argument. Raises a Lua error if that is not a live actor.
///
/// # Safety
/// As for [`with_level`], and the caller's frames must hold no value with a destructor.
#[inline(always)]
unsafe fn with_actor<T: Copy>(
    state: *mut lua_State,
    action: impl FnOnce(ActorHandle, &mut Level) -> Option<T> + Copy,
) -> T {
    // SAFETY: the argument's pointer is only read as bits, and the level's borrow has ended before an
    // error is raised.
    unsafe {
        let Some(handle) = ActorHandle::from_pointer(ffi::lua_touserdata(state, 1)) else {
            raise_error(state, c"expected an actor; call its methods with a colon")
        };
        with_level(state, |level| action(handle, level))
            .unwrap_or_else(|| raise_error(state, DESTROYED_MESSAGE))
    }
}

/// Stores a pointer to `level` in the Lua state, for [`with_level`].
pub(super) fn store_level_pointer(lua: &Lua, level: &Rc<RefCell<Level>>) {
    // This keeps the pointer valid for as long as any Lua code can run.
    lua.set_app_data(Rc::clone(level));
    // SAFETY: a thread's pointer is its state, whose extra space holds one pointer. This is the main
    // thread, from which each coroutine copies it.
    unsafe {
        let space = ffi::lua_getextraspace(lua.current_thread().to_pointer().cast_mut().cast());
        space.cast::<*const RefCell<Level>>().write(Rc::as_ptr(level));
    }
}

/// Calls `action` with the level. Returns `None` if the level is already borrowed.
///
/// # Safety
/// `state` must be running, and [`store_level_pointer`] must have been called for it.
#[inline(always)]
pub(super) unsafe fn with_level<T>(
    state: *mut lua_State,
    action: impl FnOnce(&mut Level) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's state is running, and `store_level_pointer` has filled its extra space.
    let level = unsafe { &*ffi::lua_getextraspace(state).cast::<*const RefCell<Level>>().read() };
    action(&mut *level.try_borrow_mut().ok()?)
}

/// Raises a Lua error with `message`.
///
/// # Safety
/// `state` must be running with a free stack slot, and the caller's frames must hold no value with
/// a destructor.
#[cold]
pub(super) unsafe fn raise_error(state: *mut lua_State, message: &CStr) -> ! {
    // SAFETY: the caller's frames hold nothing with a destructor, and the stack has a free slot.
    unsafe {
        ffi::lua_pushstring(state, message.as_ptr());
        ffi::lua_error(state)
    }
}
