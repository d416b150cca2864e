//! Tests that the watchdog's signal handler chains to those of the host application.
#![expect(unsafe_code, reason = "signal handlers")]

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use crate::script_fixture::ScriptFixture;

type InfoHandler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

thread_local! {
    // Thread-local, since the watchdogs of concurrent tests signal their own threads.
    static PLAIN_COUNT: Cell<u32> = const { Cell::new(0) };
    static INFO_COUNT: Cell<u32> = const { Cell::new(0) };
}
static ENGINE_HANDLER: AtomicUsize = AtomicUsize::new(0);

extern "C" fn handle_plain(_: c_int) {
    PLAIN_COUNT.set(PLAIN_COUNT.get() + 1);
}

/// Chains to the engine's handler, as a host that installs its handler later would.
extern "C" fn handle_with_info(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: `info` is the kernel's, and `ENGINE_HANDLER` was set to an `SA_SIGINFO` handler.
    unsafe {
        INFO_COUNT.set(INFO_COUNT.get() + u32::from((*info).si_signo == libc::SIGURG));
        std::mem::transmute::<usize, InfoHandler>(ENGINE_HANDLER.load(SeqCst))(
            signal, info, context,
        );
    }
}

fn install_handler(address: usize, flags: c_int) {
    // SAFETY: all zeros is a valid `sigaction`, and `flags` matches the handler's signature.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = address;
        action.sa_flags = flags | libc::SA_RESTART;
        assert_eq!(libc::sigaction(libc::SIGURG, &raw const action, std::ptr::null_mut()), 0);
    }
}

fn get_current_handler() -> usize {
    // SAFETY: all zeros is a valid `sigaction`, which the call only writes.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGURG, std::ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

/// Signals this thread, and returns the number of calls of each host handler.
fn count_handler_calls() -> (u32, u32) {
    PLAIN_COUNT.set(0);
    INFO_COUNT.set(0);
    // SAFETY: every handler of this signal is async-signal-safe.
    unsafe { libc::raise(libc::SIGURG) };
    (PLAIN_COUNT.get(), INFO_COUNT.get())
}

#[test]
fn watchdog_handler_chains_to_host_handlers() {
    let mut fixture = ScriptFixture::new();
    let plain_address = handle_plain as extern "C" fn(c_int) as usize;
    install_handler(plain_address, 0);
    drop(fixture.start());
    drop(fixture.start());
    let engine_address = get_current_handler();
    assert_ne!(engine_address, plain_address);
    assert_eq!(count_handler_calls(), (1, 0));

    ENGINE_HANDLER.store(engine_address, SeqCst);
    install_handler(handle_with_info as InfoHandler as usize, libc::SA_SIGINFO);
    drop(fixture.start());
    assert_eq!(get_current_handler(), engine_address);
    assert_eq!(count_handler_calls(), (1, 1));
}
