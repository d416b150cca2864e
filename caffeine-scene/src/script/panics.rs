//! Carries a panic of a game's Rust code across Lua. It is caught before it reaches a C frame, the
//! watchdog's hook ends every script so that `pcall` cannot swallow it, and it resumes once Lua has
//! returned.

use std::{
    any::Any,
    cell::Cell,
    ffi::c_int,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use rlua::{IntoLuaMulti, Lua, MultiValue, Result};

use super::{create_lua_error, watchdog};

thread_local! {
    /// Separate from the payload, since a thread-local without a destructor is cheaper to read.
    static HAS_PENDING_PANIC: Cell<bool> = const { Cell::new(false) };
    static PAYLOAD: Cell<Option<Box<dyn Any + Send>>> = const { Cell::new(None) };
}

/// Runs `body`. If it panics, keeps the panic for [`resume_pending_panic`] and returns `None`.
#[inline(always)]
pub(super) fn catch_panic<T>(body: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(body)).map_err(store_panic).ok()
}

/// Like [`catch_panic`], with a Lua error as the result. Skips `body` while a panic is pending.
#[inline]
pub(super) fn run_guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = if has_pending_panic() { None } else { catch_panic(body) };
    result.unwrap_or_else(|| Err(create_lua_error("the game's code panicked")))
}

#[inline]
pub(super) fn has_pending_panic() -> bool {
    HAS_PENDING_PANIC.get()
}

/// Resumes the pending panic, if there is one. No Lua frame may be on the stack.
#[inline]
pub(super) fn resume_pending_panic() {
    if HAS_PENDING_PANIC.take()
        && let Some(payload) = PAYLOAD.take()
    {
        resume_unwind(payload);
    }
}

#[cold]
fn store_panic(payload: Box<dyn Any + Send>) {
    if !HAS_PENDING_PANIC.replace(true) {
        PAYLOAD.set(Some(payload));
    }
    watchdog::abort_active_call();
}

/// The results of a bound function, whose conversion may be a game's code too.
pub(super) struct GuardedResults<R>(pub(super) R);

#[expect(unsafe_code, reason = "forwards the conversion that does not allocate")]
impl<'lua, R: IntoLuaMulti<'lua>> IntoLuaMulti<'lua> for GuardedResults<R> {
    fn into_lua_multi(self, lua: &'lua Lua) -> Result<MultiValue<'lua>> {
        run_guarded(|| self.0.into_lua_multi(lua))
    }

    /// # Safety
    /// The caller must meet the contract of this method for `R`.
    #[inline]
    unsafe fn push_into_stack_multi(self, lua: &'lua Lua) -> Result<c_int> {
        // SAFETY: guaranteed by the caller.
        run_guarded(|| unsafe { self.0.push_into_stack_multi(lua) })
    }
}
