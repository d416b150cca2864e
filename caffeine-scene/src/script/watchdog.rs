//! Interrupts a script callback that exceeds its timeout, with no overhead for other callbacks.
//!
//! An instruction hook slows every script, so none is set until the watchdog thread has seen Lua
//! run for a whole poll interval. That thread then sends a signal, whose handler arms the hook:
//! `lua_sethook` is designed to be called from a signal handler, whereas calling it from another
//! thread races with the collector. The hook distinguishes a long tick from a long callback by the
//! scheduler's progress counter. After a timeout it fires at every instruction, so neither `pcall`
//! nor a coroutine can swallow the error. Without signals or without the thread, the hook is
//! always set.
#![expect(unsafe_code, reason = "Lua's C API")]

use std::{
    cell::Cell,
    ffi::{CStr, c_int},
    ptr::null_mut,
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use rlua::{Lua, Result, Table, ffi, lua_State};

#[cfg(unix)]
use super::signal::create_interrupter;
use super::{panics, transform_ffi::raise_error};
use crate::runtime::{WatchdogConfig, WatchdogState};

const CALLBACK_TIMEOUT: Duration = Duration::from_secs(2);
/// The callback timeout after a stop request.
const STOP_CALLBACK_TIMEOUT: Duration = Duration::from_millis(100);
/// The most time between two calls of the hook that counts towards a timeout, beyond what the
/// watchdog thread has seen pass. The process was suspended for the remainder.
const MAX_UNPOLLED_TIME: Duration = Duration::from_millis(100);
/// The instructions between two calls of a hook that is always set.
const HOOK_INTERVAL: c_int = 100_000;
/// The instructions between hook calls while an armed hook waits for script code. It is prime, so
/// that it does not keep landing on the same instruction of a loop.
const SCHEDULER_HOOK_INTERVAL: c_int = 101;

/// The name of the scheduler's chunk, whose own code is never interrupted.
pub(super) const SCHEDULER_CHUNK_NAME: &CStr = c"=scheduler";
const PROGRESS_KEY: &CStr = c"progress";
/// Its address is the registry's key for the running coroutine.
static COROUTINE_KEY: u8 = 0;

/// The hook's state for the current call into Lua, local to the thread that runs Lua.
#[derive(Clone, Copy)]
struct ActiveCall {
    shared_state: *const WatchdogState,
    callback_timer: Option<CallbackTimer>,
    /// Whether the callback must end, because of its timeout or a panic.
    is_timed_out: bool,
    /// Whether no signal will arm the hook, so that it must always be set.
    is_always_hooked: bool,
}

/// Measures how long one callback has run, from the first time that the hook saw it.
#[derive(Clone, Copy)]
struct CallbackTimer {
    /// The scheduler's progress counter, which identifies the callback.
    progress: i64,
    running_time: Duration,
    last_instant: Instant,
    last_polled_time: Duration,
}

impl CallbackTimer {
    /// Returns the timer of the callback `progress`, continuing `previous` if there is one.
    fn advance(previous: Option<Self>, progress: i64, polled_time: Duration) -> Self {
        let now = Instant::now();
        let running_time = previous.map_or(Duration::ZERO, |previous| {
            let max_time =
                polled_time.saturating_sub(previous.last_polled_time) + MAX_UNPOLLED_TIME;
            previous.running_time + (now - previous.last_instant).min(max_time)
        });
        Self { progress, running_time, last_instant: now, last_polled_time: polled_time }
    }
}

thread_local! {
    static RUNNING_STATE: Cell<*mut lua_State> = const { Cell::new(null_mut()) };
    static ACTIVE_CALL: Cell<Option<ActiveCall>> = const { Cell::new(None) };
}

pub(super) struct Watchdog {
    shared_state: Arc<WatchdogState>,
    main_state: *mut lua_State,
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Watchdog {
    /// Watches `lua`, which must outlive the watchdog. Adds to `host` the table `progress`, whose
    /// first item the scheduler changes for each callback, and the functions `switch_to` and
    /// `is_timed_out`.
    pub(super) fn new(lua: &Lua, host: &Table, config: WatchdogConfig) -> Result<Self> {
        let progress = lua.create_sequence_from([0])?;
        lua.set_named_registry_value(&PROGRESS_KEY.to_string_lossy(), &progress)?;
        host.raw_set("progress", progress)?;
        // SAFETY: it follows the protocol of a Lua C function.
        host.raw_set("switch_to", unsafe { lua.create_c_function(switch_to) }?)?;
        let is_timed_out = |_, ()| Ok(ACTIVE_CALL.get().is_some_and(|call| call.is_timed_out));
        host.raw_set("is_timed_out", lua.create_function(is_timed_out)?)?;

        let shared_state = config.state;
        let mut thread = None;
        if config.has_thread {
            let interrupt = create_interrupter();
            let thread_state = Arc::clone(&shared_state);
            let (stop, stopped) = mpsc::channel();
            let builder = std::thread::Builder::new().name("Lua watchdog".into());
            let poll = move || thread_state.poll_until_stopped(&stopped, interrupt);
            thread = Some((stop, builder.spawn(poll)?));
        }
        // A thread's pointer is its state.
        let main_state = lua.current_thread().to_pointer().cast_mut().cast();
        Ok(Self { shared_state, main_state, thread })
    }

    /// Returns whether the run has been asked to stop.
    pub(super) fn is_stop_requested(&self) -> bool {
        self.shared_state.is_stop_requested()
    }

    /// Returns the number of instructions that the hook has counted. Without the thread, the hook
    /// is always set.
    pub(super) fn estimate_instruction_count(&self) -> u64 {
        match self.thread {
            Some(_) => 0,
            None => self.shared_state.get_hook_call_count() * HOOK_INTERVAL as u64,
        }
    }

    /// Runs `body`, which calls into Lua, under the callback timeout. Resumes a panic that was
    /// caught during the call.
    pub(super) fn run_with_timeout<T>(&self, body: impl FnOnce() -> T) -> T {
        /// Restores the thread-local state of the enclosing call when dropped.
        struct ExitGuard<'a> {
            shared_state: &'a WatchdogState,
            outer_running: *mut lua_State,
            outer_call: Option<ActiveCall>,
        }
        impl Drop for ExitGuard<'_> {
            fn drop(&mut self) {
                self.shared_state.record_entry_or_exit();
                RUNNING_STATE.set(self.outer_running);
                ACTIVE_CALL.set(self.outer_call);
            }
        }
        let call = ActiveCall {
            shared_state: Arc::as_ptr(&self.shared_state),
            callback_timer: None,
            is_timed_out: false,
            is_always_hooked: !cfg!(unix) || self.thread.is_none(),
        };
        let _guard = ExitGuard {
            shared_state: &self.shared_state,
            outer_running: RUNNING_STATE.replace(self.main_state),
            outer_call: ACTIVE_CALL.replace(Some(call)),
        };
        self.shared_state.record_entry_or_exit();
        // SAFETY: the state outlives the watchdog.
        unsafe { disarm_hook(self.main_state, call.is_always_hooked) };
        let result = body();
        panics::resume_pending_panic();
        result
    }
}

impl Drop for Watchdog {
    /// Waits for the thread, so that no signal is sent to a thread that has ended.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

/// Makes the hook run at the next instruction of the Lua code that this thread is running, if any.
/// It is async-signal-safe.
pub(super) fn interrupt_running_code() {
    let running = RUNNING_STATE.get();
    if !running.is_null() {
        // SAFETY: `RUNNING_STATE` is null unless it is a live state of this thread.
        unsafe { arm_hook(running) };
    }
}

/// Makes every further instruction of a script raise an error, until the current call into Lua
/// returns. A panic must be pending.
pub(super) fn abort_active_call() {
    ACTIVE_CALL.set(ACTIVE_CALL.get().map(|call| ActiveCall { is_timed_out: true, ..call }));
    interrupt_running_code();
}

#[cfg(not(unix))]
fn create_interrupter() -> impl Fn() + Send {
    || {}
}

/// Makes the hook run at the next instruction.
///
/// # Safety
/// `state` must be a live Lua state of this thread.
unsafe fn arm_hook(state: *mut lua_State) {
    // SAFETY: the caller passes a live state.
    unsafe { ffi::lua_sethook(state, Some(hook), ffi::LUA_MASKCOUNT, 1) };
}

/// Disables the hook or, if `is_always_hooked`, makes it run every `HOOK_INTERVAL` instructions.
///
/// # Safety
/// `state` must be a live Lua state of this thread.
unsafe fn disarm_hook(state: *mut lua_State, is_always_hooked: bool) {
    let mask = if is_always_hooked { ffi::LUA_MASKCOUNT } else { 0 };
    // SAFETY: the caller passes a live state.
    unsafe { ffi::lua_sethook(state, Some(hook), mask, HOOK_INTERVAL) };
}

/// Tracks the running coroutine. Call `switch_to(coroutine)` before resuming one, and `switch_to()`
/// after it yields or returns.
///
/// # Safety
/// Only Lua may call this, with a coroutine or no argument.
unsafe extern "C-unwind" fn switch_to(state: *mut lua_State) -> c_int {
    // SAFETY: only the scheduler can call this, with a coroutine or nothing. The registry keeps what
    // `RUNNING_STATE` points to from being collected.
    unsafe {
        if ffi::lua_gettop(state) == 0 {
            ffi::lua_pushthread(state);
        }
        let running = ffi::lua_tothread(state, 1);
        RUNNING_STATE.set(running);
        ffi::lua_rawsetp(state, ffi::LUA_REGISTRYINDEX, (&raw const COROUTINE_KEY).cast());
        if ACTIVE_CALL.get().is_some_and(|call| call.is_timed_out) {
            arm_hook(running);
        }
    }
    0
}

/// The instruction hook. Records a heartbeat, and raises an error if the callback has timed out.
///
/// # Safety
/// Only Lua may call this, as a debug hook.
unsafe extern "C-unwind" fn hook(state: *mut lua_State, frame: *mut ffi::lua_Debug) {
    let Some(mut call) = ACTIVE_CALL.get() else { return };
    // SAFETY: Lua passes its running state and frame, and a hook has 20 free slots. An `ActiveCall`
    // does not outlive its watchdog. Nothing here has a destructor.
    unsafe {
        let shared_state = &*call.shared_state;

        ffi::lua_getfield(state, ffi::LUA_REGISTRYINDEX, PROGRESS_KEY.as_ptr());
        ffi::lua_rawgeti(state, -1, 1);
        let progress = ffi::lua_tointeger(state, -1);
        ffi::lua_pop(state, 2);

        shared_state.record_hook_call();
        let previous_timer = call.callback_timer.filter(|timer| timer.progress == progress);
        let timer =
            CallbackTimer::advance(previous_timer, progress, shared_state.get_polled_time());
        call.callback_timer = Some(timer);
        ffi::lua_getinfo(state, c"S".as_ptr(), frame);
        let is_scheduler = CStr::from_ptr((*frame).source) == SCHEDULER_CHUNK_NAME;
        // A hanging library call may keep calling a scheduler function, which is not a heartbeat.
        if !is_scheduler || previous_timer.is_none() {
            shared_state.record_heartbeat();
        }
        if is_scheduler {
            // The scheduler is never interrupted, and can run many instructions between scripts.
            if !(call.is_timed_out || call.is_always_hooked || panics::has_pending_panic()) {
                ffi::lua_sethook(state, Some(hook), ffi::LUA_MASKCOUNT, SCHEDULER_HOOK_INTERVAL);
            }
            return ACTIVE_CALL.set(Some(call));
        }
        let is_stop_requested = shared_state.is_stop_requested();
        call.is_timed_out = panics::has_pending_panic()
            || timer.running_time
                >= if is_stop_requested { STOP_CALLBACK_TIMEOUT } else { CALLBACK_TIMEOUT };
        ACTIVE_CALL.set(Some(call));
        if !call.is_timed_out {
            return disarm_hook(state, call.is_always_hooked);
        }
        arm_hook(state);
        if is_stop_requested {
            raise_error(state, c"the script was still running when the game was stopped");
        }
        raise_error(
            state,
            c"the script ran for more than 2 seconds in one callback; check for an infinite loop",
        );
    }
}
