//! The interface through which a simulation runs its scripts.

use std::{any::Any, cell::RefCell, rc::Rc, sync::Arc};

use caffeine_assets::FileError;
use caffeine_ecs::{EntityId, Key, Value};

use super::{Level, WatchdogState};

/// Runs the scripts of a level. The level must not be borrowed during a call.
pub(crate) trait ScriptEngine: Any {
    /// Runs every `on_tick`, and then the timers that are due.
    fn tick(&mut self);

    /// Attaches and starts new scripts, delivers pending messages and calls, and writes saved data.
    fn flush_pending_calls(&mut self);

    /// Runs `on_destroy` for entity `id` and detaches its scripts. Returns whether it had any.
    fn detach(&mut self, id: EntityId) -> bool;

    /// Returns those of `entities` that have a script which may define one of `callbacks`.
    #[cfg(feature = "physics")]
    fn filter_by_callback(&mut self, entities: Vec<EntityId>, callbacks: &[&str]) -> Vec<EntityId>;

    /// Reloads the scripts and modules whose files have changed since they were compiled.
    fn reload_changed(&mut self);
}

pub(crate) type ScriptEngineFactory =
    fn(&Rc<RefCell<Level>>, WatchdogConfig) -> Result<Box<dyn ScriptEngine>, FileError>;

/// How a script engine enforces the callback timeout.
pub(crate) struct WatchdogConfig {
    pub(crate) state: Arc<WatchdogState>,
    pub(crate) has_thread: bool,
}

/// A call that [`Level::call_scripts`] has queued.
pub(crate) struct ScriptCall {
    pub(crate) entity: EntityId,
    pub(crate) callback: Key,
    pub(crate) arguments: Vec<Value>,
}
