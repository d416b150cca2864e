//! Deferred entity destruction. An entity is despawned at the end of the tick, after its
//! `on_destroy` callbacks and its [`DestroyHook`] have run.

use caffeine_ecs::{EntityId, EntityRef};
use foldhash::HashSet;

use super::{Level, Simulation};

/// Maximum rounds of cascading destruction in one tick. Remaining entities are deferred to the next
/// tick, so that scripts which replace each other endlessly cannot stall the game.
const MAX_DESTRUCTION_ROUNDS: usize = 64;

/// Rust code that runs when its entity is destroyed, after the `on_destroy` of its scripts.
pub struct DestroyHook(Option<DestroyCallback>);

type DestroyCallback = Box<dyn FnOnce(&mut Level, EntityId) + Send + Sync>;

impl DestroyHook {
    /// Creates a component that calls `hook` while the entity is still in the world.
    pub fn new(hook: impl FnOnce(&mut Level, EntityId) + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(hook)))
    }
}

/// The subtrees that are destroyed at the end of the tick.
#[derive(Default)]
pub(super) struct DestructionQueue {
    /// The roots whose destruction has not begun, in request order.
    roots: Vec<EntityId>,
    /// The roots that are queued or being destroyed. [`EntityId::SCENE`] means every entity.
    pending_ids: HashSet<EntityId>,
}

impl Level {
    /// Queues entity `id` and its descendants for destruction at the end of the tick.
    pub fn destroy(&mut self, id: EntityId) {
        if id != EntityId::SCENE
            && self.world.contains(id)
            && self.destruction.pending_ids.insert(id)
        {
            self.destruction.roots.push(id);
        }
    }

    /// Despawns the queued entities without running their callbacks.
    pub(crate) fn despawn_queued_entities(&mut self) {
        for id in std::mem::take(&mut self.destruction).roots {
            self.world.despawn(id);
        }
    }

    pub(super) fn destroy_all(&mut self) {
        self.destruction.pending_ids.insert(EntityId::SCENE);
        self.destruction.roots.extend(self.world.scene().children().map(EntityRef::id));
    }

    /// Returns whether entity `id` or one of its ancestors is queued for destruction.
    pub fn is_pending_destroy(&self, id: EntityId) -> bool {
        let is_pending = |entity: EntityRef| {
            let mut ancestors =
                entity.ancestors_inclusive().map(EntityRef::id).chain([EntityId::SCENE]);
            ancestors.any(|id| self.destruction.pending_ids.contains(&id))
        };
        !self.destruction.pending_ids.is_empty() && self.world.entity(id).is_some_and(is_pending)
    }
}

impl Simulation {
    pub(super) fn flush_pending_destroy(&mut self) {
        for _ in 0..MAX_DESTRUCTION_ROUNDS {
            let pending = std::mem::take(&mut self.level_mut().destruction.roots);
            if pending.is_empty() {
                break;
            }
            for id in pending {
                self.destroy_immediately(id);
            }
            self.script_engine.flush_pending_calls();
        }
    }

    /// Destroys the subtree of `root`. Callbacks run for children before parents, and all of them
    /// run before any entity is despawned.
    pub(super) fn destroy_immediately(&mut self, root: EntityId) {
        let mut notified = Vec::new();
        // A callback may reparent entities into or out of the subtree.
        for _ in 0..MAX_DESTRUCTION_ROUNDS {
            let ids = self.collect_subtree(root);
            let previous_count = notified.len();
            notified.extend(ids.into_iter().rev().filter(|&id| self.run_destroy_callbacks(id)));
            if notified.len() == previous_count {
                break;
            }
        }
        let mut level = self.level_mut();
        level.world.despawn(root);
        for id in notified {
            level.world.despawn(id);
        }
        level.destruction.pending_ids.remove(&root);
    }

    fn collect_subtree(&self, root: EntityId) -> Vec<EntityId> {
        let level = self.level();
        level
            .world
            .entity(root)
            .into_iter()
            .flat_map(EntityRef::subtree)
            .map(EntityRef::id)
            .collect()
    }

    /// Runs the `on_destroy` callbacks and the hook of entity `id`. Returns whether it had scripts
    /// or a hook that had not been notified yet.
    fn run_destroy_callbacks(&mut self, id: EntityId) -> bool {
        let had_scripts = self.script_engine.detach(id);
        let mut level = self.level_mut();
        let hook = level.world.get_mut::<DestroyHook>(id).and_then(|hook| hook.0.take());
        hook.map(|hook| hook(&mut level, id)).is_some() || had_scripts
    }
}
