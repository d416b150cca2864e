//! The editor-only hidden and locked flags of entities.

use std::collections::HashSet;

use caffeine_ecs::{EntityId, EntityRef, World};

/// The entities that the user has hidden or locked. Both flags apply to descendants too, and are
/// neither saved in the scene nor undone.
#[derive(Default)]
pub(crate) struct EditorVisibility {
    pub(super) hidden: HashSet<EntityId>,
    pub(super) locked: HashSet<EntityId>,
    /// Whether the flags differ from those that are stored for the scene.
    pub(super) is_modified: bool,
    /// The entities whose hidden flag has been set in the scene or a game's mirror.
    applied: HashSet<EntityId>,
    /// The hierarchy revision, mixed with the scene generation, that was last applied.
    applied_revision: Option<u64>,
}

impl EditorVisibility {
    pub(crate) fn is_hidden_directly(&self, id: EntityId) -> bool {
        self.hidden.contains(&id)
    }

    pub(crate) fn is_locked_directly(&self, id: EntityId) -> bool {
        self.locked.contains(&id)
    }

    /// Returns whether `entity` or an ancestor is hidden or locked, so that the viewport must
    /// ignore it.
    pub(crate) fn is_hidden_or_locked(&self, entity: EntityRef) -> bool {
        entity.is_hidden()
            || (!self.locked.is_empty()
                && entity
                    .ancestors_inclusive()
                    .any(|ancestor| self.locked.contains(&ancestor.id())))
    }

    pub(crate) fn set_hidden(&mut self, id: EntityId, is_hidden: bool) {
        _ = if is_hidden { self.hidden.insert(id) } else { self.hidden.remove(&id) };
        self.applied_revision = None;
        self.is_modified = true;
    }

    pub(crate) fn set_locked(&mut self, id: EntityId, is_locked: bool) {
        _ = if is_locked { self.locked.insert(id) } else { self.locked.remove(&id) };
        self.is_modified = true;
    }

    /// Propagates the hidden flags to descendants in `world`, if the flags or the hierarchy
    /// changed.
    pub(crate) fn apply(&mut self, world: &mut World, scene_generation: u64) {
        let revision = Some(world.hierarchy_revision() ^ scene_generation.rotate_right(16));
        if std::mem::replace(&mut self.applied_revision, revision) == revision {
            return;
        }
        let mut hidden_ids = HashSet::new();
        let mut pending: Vec<_> = self.hidden.iter().filter_map(|&id| world.entity(id)).collect();
        while let Some(entity) = pending.pop() {
            if hidden_ids.insert(entity.id()) {
                pending.extend(entity.children());
            }
        }
        for &id in hidden_ids.union(&self.applied) {
            if let Ok(mut entity) = world.entity_mut(id) {
                entity.set_hidden(hidden_ids.contains(&id));
            }
        }
        self.applied.extend(hidden_ids);
    }
}
