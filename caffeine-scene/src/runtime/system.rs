//! The [`System`] trait, and the phases of a tick in which systems run.

use std::cell::RefCell;

use super::{Level, ScriptEngine};

/// The phase of a tick in which a system runs. Within a phase, systems run in insertion order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// After input is applied, before scripts.
    Early,
    /// After the scripts' `on_tick`.
    Update,
    /// Bodies move and collide.
    Physics,
    /// After physics. Sprites are animated here.
    Late,
    /// After entity destruction and the camera update. Audio positions are updated here.
    Last,
}

/// Code that runs once per tick. Every `FnMut(&mut Level)` implements it.
///
/// A system persists for the whole run, across scene loads.
pub trait System {
    /// Runs the system for one tick.
    fn tick(&mut self, level: &mut Level);

    /// Called when the game is paused or resumed.
    fn set_paused(&mut self, _level: &mut Level, _is_paused: bool) {}
}

impl<F: FnMut(&mut Level)> System for F {
    fn tick(&mut self, level: &mut Level) {
        self(level);
    }
}

/// The engine's view of a system. A built-in system implements it directly to call into scripts
/// while it runs.
pub(crate) trait EngineSystem {
    /// Runs the system for one tick. `level` must not be borrowed during a call to `scripts`.
    fn run(&mut self, level: &RefCell<Level>, scripts: &mut dyn ScriptEngine);

    /// Called when the game is paused or resumed.
    fn notify_paused(&mut self, _level: &mut Level, _is_paused: bool) {}
}

impl<S: System> EngineSystem for S {
    fn run(&mut self, level: &RefCell<Level>, _scripts: &mut dyn ScriptEngine) {
        self.tick(&mut level.borrow_mut());
    }

    fn notify_paused(&mut self, level: &mut Level, is_paused: bool) {
        self.set_paused(level, is_paused);
    }
}

/// The instance of a system that belongs to one run.
pub(super) struct ScheduledSystem {
    pub(super) name: &'static str,
    pub(super) phase: Phase,
    pub(super) system: Box<dyn EngineSystem>,
}

/// Returns the name of `S` without its module path and type arguments. A closure has the name of
/// the enclosing function.
pub(super) fn get_default_system_name<S>() -> &'static str {
    let full_name = std::any::type_name::<S>();
    let mut depth = 0;
    let is_outer_segment = |segment: &&str| {
        depth += segment.matches('>').count() - segment.matches("->").count();
        depth = depth.saturating_sub(segment.matches('<').count());
        depth == 0 && !segment.starts_with('{')
    };
    let segment = full_name.rsplit("::").find(is_outer_segment);
    segment
        .and_then(|segment| segment.split('<').find(|name| !name.is_empty()))
        .unwrap_or(full_name)
}
