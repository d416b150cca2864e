//! Forwards the messages of wgpu, winit and the gamepad library from the `log` facade to a [`Log`].

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use log::{Level, LevelFilter, Metadata, Record};

use super::{Log, Severity};

/// The prefixes of the forwarded targets. Decoders are omitted, because the engine reports their
/// failures itself, with the name of the file.
const FORWARDED_TARGETS: [&str; 4] = ["wgpu", "naga", "winit", "gilrs"];
/// The limit on distinct messages, which bounds the memory of the duplicate filter.
const MAX_MESSAGES: usize = 1000;

static STATE: Mutex<ForwardingState> =
    Mutex::new(ForwardingState { log: None, forwarded: BTreeSet::new() });

struct ForwardingState {
    log: Option<Log>,
    /// A driver can repeat one message in every frame, so each is forwarded once.
    forwarded: BTreeSet<String>,
}

struct Forwarder;

impl Log {
    /// Makes this log receive the warnings and errors of wgpu, winit and the gamepad library, in
    /// place of the log that received them before. Each distinct message is logged once.
    ///
    /// It installs the process's `log` backend, and has no effect in a program that has its own.
    pub fn receive_library_messages(&self) {
        static INSTALL: Once = Once::new();
        lock_state().log = Some(self.clone());
        INSTALL.call_once(|| {
            if log::set_logger(&Forwarder).is_ok() {
                log::set_max_level(LevelFilter::Warn);
            }
        });
    }
}

impl log::Log for Forwarder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn
            && FORWARDED_TARGETS.iter().any(|prefix| metadata.target().starts_with(prefix))
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let severity =
            if record.level() == Level::Error { Severity::Error } else { Severity::Warning };
        let library = record.target().split("::").next().unwrap_or_default();
        let text = format!("{library}: {}", record.args());
        let state = &mut *lock_state();
        if state.forwarded.len() < MAX_MESSAGES
            && state.forwarded.insert(text.clone())
            && let Some(log) = &state.log
        {
            log.push(severity, text);
        }
    }

    fn flush(&self) {}
}

fn lock_state() -> MutexGuard<'static, ForwardingState> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
