//! Named timing scopes, which cost one thread-local read unless a recording is active.
//!
//! ```
//! use caffeine_ecs::profile;
//!
//! let ((), timings) = profile::record(|| {
//!     let _scope = profile::scope("Pathfinding");
//!     let _scope = profile::scope("Build grid");
//! });
//! let scopes: Vec<_> = timings.iter().map(|timing| (timing.name, timing.depth)).collect();
//! assert_eq!(scopes, [("Pathfinding", 0), ("Build grid", 1)]);
//! ```

use std::{
    cell::{Cell, RefCell},
    marker::PhantomData,
    time::{Duration, Instant},
};

/// The total time of the scopes with one name under one parent scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeTiming {
    /// The name that was passed to [`scope`].
    pub name: &'static str,
    /// The number of enclosing scopes.
    pub depth: usize,
    /// The wall time, including that of nested scopes.
    pub duration: Duration,
}

/// A running scope, which ends when it is dropped.
#[must_use = "the scope ends when this is dropped"]
pub struct Scope {
    active: Option<ActiveScope>,
    /// A scope belongs to the recording of its thread.
    _not_send: PhantomData<*const ()>,
}

struct ActiveScope {
    recording_id: u64,
    node_index: usize,
    start: Instant,
}

#[derive(Default)]
struct Recording {
    nodes: Vec<Node>,
    /// The index of the innermost running scope.
    current: Option<usize>,
}

struct Node {
    name: &'static str,
    parent: Option<usize>,
    duration: Duration,
}

thread_local! {
    /// Identifies the active recording. It is 0 while there is none.
    static RECORDING_ID: Cell<u64> = const { Cell::new(0) };
    static RECORDING_COUNT: Cell<u64> = const { Cell::new(0) };
    static RECORDING: RefCell<Recording> = RefCell::default();
}

/// Starts a scope, which is timed if this thread is inside [`record`].
#[inline]
pub fn scope(name: &'static str) -> Scope {
    let active = match RECORDING_ID.get() {
        0 => None,
        recording_id => {
            let node_index = RECORDING.with_borrow_mut(|recording| recording.enter(name));
            Some(ActiveScope { recording_id, node_index, start: Instant::now() })
        }
    };
    Scope { active, _not_send: PhantomData }
}

/// Runs `work`, and returns its result and the timings of its scopes on this thread.
///
/// The timings are in depth-first order. A nested recording hides its scopes from the outer one.
pub fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<ScopeTiming>) {
    /// Restores the outer recording, also if `work` panics.
    struct OuterRecording(u64, Recording);
    impl Drop for OuterRecording {
        fn drop(&mut self) {
            RECORDING_ID.set(self.0);
            RECORDING.set(std::mem::take(&mut self.1));
        }
    }

    RECORDING_COUNT.set(RECORDING_COUNT.get() + 1);
    let _outer = OuterRecording(RECORDING_ID.replace(RECORDING_COUNT.get()), RECORDING.take());
    let result = work();
    let mut timings = Vec::new();
    RECORDING.with_borrow(|recording| recording.collect_timings(None, 0, &mut timings));
    (result, timings)
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        if let Some(active) = &self.active
            && active.recording_id == RECORDING_ID.get()
        {
            RECORDING.with_borrow_mut(|recording| recording.exit(active));
        }
    }
}

impl Recording {
    fn enter(&mut self, name: &'static str) -> usize {
        let parent = self.current;
        let existing =
            self.nodes.iter().position(|node| node.parent == parent && node.name == name);
        let node_index = existing.unwrap_or_else(|| {
            self.nodes.push(Node { name, parent, duration: Duration::ZERO });
            self.nodes.len() - 1
        });
        self.current = Some(node_index);
        node_index
    }

    fn exit(&mut self, scope: &ActiveScope) {
        let node = &mut self.nodes[scope.node_index];
        node.duration += scope.start.elapsed();
        self.current = node.parent;
    }

    fn collect_timings(&self, parent: Option<usize>, depth: usize, timings: &mut Vec<ScopeTiming>) {
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.parent == parent)
        {
            timings.push(ScopeTiming { name: node.name, depth, duration: node.duration });
            self.collect_timings(Some(index), depth + 1, timings);
        }
    }
}
