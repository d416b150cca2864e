//! Decides which moving triggers are observed, so that a swarm of them costs no work for each pair.

use caffeine_ecs::{EntityId, World};

use super::{Physics, convert::ColliderIds, triggers::TriggerClass};
use crate::components::scripts::Scripts;

/// The number of moving triggers up to which every pair is tracked, since that costs less than
/// inspecting their scripts in each tick.
const MAX_UNFILTERED_TRIGGERS: u32 = 32;

impl Physics {
    /// Starts or stops skipping the pairs that no script observes. `has_reader` is whether Rust
    /// code may read the events of the next step.
    ///
    /// Returns the scripted entities whose triggers are unobserved. Pass those that have a trigger
    /// callback to [`observe_triggers`](Self::observe_triggers).
    pub(crate) fn update_trigger_filter(
        &mut self,
        world: &mut World,
        has_reader: bool,
    ) -> Vec<EntityId> {
        self.sync(world);
        let has_reader = has_reader || *self.has_event_reader.get_mut();
        let triggers = &mut self.state.triggers;
        let has_many_triggers =
            triggers.get_tree(TriggerClass::Observed).leaf_count() > MAX_UNFILTERED_TRIGGERS;
        let is_filtering = !has_reader && (triggers.is_filtering || has_many_triggers);
        if std::mem::replace(&mut triggers.is_filtering, is_filtering) != is_filtering {
            for index in 0..triggers.get_index_count() {
                let Some(trigger) = triggers.get(index) else { continue };
                let class = match trigger.class {
                    TriggerClass::Static => TriggerClass::Static,
                    _ if is_filtering && !trigger.has_callback => TriggerClass::Unobserved,
                    _ => TriggerClass::Observed,
                };
                triggers.set_class(index, class);
            }
        }
        let unobserved = triggers.get_tree(TriggerClass::Unobserved).leaves(|_| true);
        unobserved
            .filter_map(|index| triggers.get(index))
            .map(|trigger| ColliderIds::from_collider(&trigger.collider).entity)
            .filter(|&id| world.get::<Scripts>(id).is_some())
            .collect()
    }

    /// Reports all overlaps of the moving triggers of `entities` from now on.
    pub(crate) fn observe_triggers(&mut self, entities: &[EntityId]) {
        let triggers = &mut self.state.triggers;
        for &id in entities {
            let Some(index) = triggers.find_index(id) else { continue };
            if let Some(trigger) = triggers.get_mut(index) {
                trigger.has_callback = true;
            }
            triggers.set_class(index, TriggerClass::Observed);
        }
    }
}
