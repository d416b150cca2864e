//! The signal with which the watchdog interrupts Lua. Its handler forwards every signal to the
//! handler that the host application had installed.
#![expect(unsafe_code, reason = "a signal handler")]

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    ptr::{null, null_mut},
    sync::{
        Mutex,
        atomic::{AtomicPtr, Ordering},
    },
};

use super::watchdog::interrupt_running_code;

/// By default this signal is ignored, so its handlers must tolerate spurious deliveries.
const SIGNAL: c_int = libc::SIGURG;

type InfoHandler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A handler that ours has replaced. It is immutable and never freed, since a signal may arrive at
/// any time.
struct HostHandler {
    address: libc::sighandler_t,
    takes_info: bool,
    /// The handler that ours had replaced before the host installed this one.
    previous: Option<&'static HostHandler>,
}

static LATEST_HOST_HANDLER: AtomicPtr<HostHandler> = AtomicPtr::new(null_mut());

thread_local! {
    /// The host handler that ours is calling on this thread.
    static RUNNING_HOST_HANDLER: Cell<Option<&'static HostHandler>> = const { Cell::new(None) };
}

/// Returns a function that interrupts the current thread. It must not be called after the thread
/// has ended.
pub(super) fn create_interrupter() -> impl Fn() + Send {
    install_handler();
    // SAFETY: it has no preconditions.
    let thread = unsafe { libc::pthread_self() } as usize;
    // SAFETY: the `Watchdog` is not `Send`, and joins the calling thread when it is dropped.
    move || _ = unsafe { libc::pthread_kill(thread as libc::pthread_t, SIGNAL) }
}

/// Installs [`handle_signal`], unless it is already the current handler.
fn install_handler() {
    static INSTALLATION: Mutex<()> = Mutex::new(());
    let _lock = INSTALLATION.lock();
    let own_address = handle_signal as InfoHandler as libc::sighandler_t;
    // SAFETY: all zeros is a valid `sigaction`, and `handle_signal` is async-signal-safe and has the
    // signature that `SA_SIGINFO` requires.
    let replaced = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGNAL, null(), &raw mut current);
        if current.sa_sigaction == own_address {
            return;
        }
        // The host's handler keeps its signal mask and its choice of stack.
        let mut action = current;
        action.sa_sigaction = own_address;
        action.sa_flags = libc::SA_RESTART | libc::SA_SIGINFO | current.sa_flags & libc::SA_ONSTACK;
        libc::sigaction(SIGNAL, &raw const action, &raw mut current);
        current
    };
    let address = replaced.sa_sigaction;
    let previous = get_latest_host_handler();
    if address != own_address && previous.is_none_or(|previous| previous.address != address) {
        let takes_info = replaced.sa_flags & libc::SA_SIGINFO != 0;
        let handler = Box::new(HostHandler { address, takes_info, previous });
        LATEST_HOST_HANDLER.store(Box::into_raw(handler), Ordering::Release);
    }
}

fn get_latest_host_handler() -> Option<&'static HostHandler> {
    // SAFETY: the pointer is null or a leaked box that is never modified.
    unsafe { LATEST_HOST_HANDLER.load(Ordering::Acquire).as_ref() }
}

extern "C" fn handle_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    interrupt_running_code();
    // A host handler may chain to the one that it replaced, which is this one. The signal then goes
    // to the host's earlier handler, instead of around a cycle.
    let caller = RUNNING_HOST_HANDLER.get();
    let Some(handler) = caller.map_or_else(get_latest_host_handler, |caller| caller.previous)
    else {
        return;
    };
    if matches!(handler.address, libc::SIG_DFL | libc::SIG_IGN) {
        return;
    }
    RUNNING_HOST_HANDLER.set(Some(handler));
    // SAFETY: the host installed this address as a handler, with the signature that its flags state.
    unsafe {
        if handler.takes_info {
            std::mem::transmute::<usize, InfoHandler>(handler.address)(signal, info, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(handler.address)(signal);
        }
    }
    RUNNING_HOST_HANDLER.set(caller);
}
