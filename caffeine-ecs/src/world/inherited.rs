//! Change tracking for components that descendants inherit from their nearest ancestor.

use std::any::Any;

use foldhash::HashMap;

use super::{
    ChangeSet, EntityRef, World, change_list::ComponentChangeList, changes::clear_for_reuse,
    replica::ReplicaEntityMap,
};
use crate::slot::{Slot, SlotSet};

/// The effective component of type `T` for an entity: its own, or else its nearest ancestor's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inherited<T> {
    /// The entity that owns the component.
    pub source: Slot,
    /// The component.
    pub component: T,
}

struct InheritedChanges<T>(Vec<(Slot, Option<Inherited<T>>)>);

impl ChangeSet {
    /// Also reports each entity's inherited `T`. This has no cost in a world without a `T`.
    #[must_use]
    pub fn watch_inherited<T: Clone + Send + Sync + 'static>(self) -> Self {
        self.watch_list(InheritedChanges::<T>(Vec::new()))
    }

    /// The entities whose inherited `T` may have changed, with `None` for those that now have none.
    pub fn inherited<T: 'static>(&self) -> &[(Slot, Option<Inherited<T>>)] {
        let mut lists = self.components.iter().map(|list| list.as_ref() as &dyn Any);
        lists
            .find_map(|list| list.downcast_ref::<InheritedChanges<T>>())
            .map_or(&[], |list| &list.0)
    }
}

impl<T: Clone + Send + Sync + 'static> ComponentChangeList for InheritedChanges<T> {
    fn track(&self, world: &mut World) -> usize {
        Vec::<(Slot, Option<T>)>::new().track(world)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn release(&mut self) {
        self.0 = Vec::new();
    }

    fn replicate_to(&mut self, _: &mut World, _: &mut ReplicaEntityMap) {}

    fn collect_changes(
        &mut self,
        world: &World,
        written: &SlotSet,
        reordered: &SlotSet,
        owners: &SlotSet,
    ) {
        clear_for_reuse(&mut self.0);
        if owners.is_clear() {
            return;
        }
        let table = &world.table;
        let mut stale = SlotSet::default();
        let mut path = Vec::new();
        let alive = |word| table.alive.word(word);
        stale.extend(written.iter_masked(alive).chain(reordered.iter_masked(alive)));
        table.tree.add_descendants(&mut stale, &mut path);
        // Caching the result for each ancestor keeps the cost linear in a deep hierarchy.
        let mut source_cache = HashMap::<Slot, Option<Slot>>::default();
        for slot in stale.iter() {
            let source = table.tree.ancestors_inclusive(slot).find_map(|ancestor| {
                if owners.contains(ancestor) {
                    return Some(Some(ancestor));
                }
                path.push(ancestor);
                source_cache.get(&ancestor).copied()
            });
            let source = source.flatten();
            source_cache.extend(path.drain(..).skip(1).map(|ancestor| (ancestor, source)));
            let inherit = |source| {
                Some(Inherited {
                    source,
                    component: EntityRef::new(world, source).get::<T>()?.clone(),
                })
            };
            self.0.push((slot, source.and_then(inherit)));
        }
    }
}
