//! A render-side copy of one component type and its entities' poses, for custom passes.

use caffeine_ecs::{ChangeSet, Slot};
use caffeine_math::Affine;

use crate::spatial::instance_allocator::InstanceAllocator;

/// The components of type `T` with their entities' poses, kept current from change sets that watch
/// `T`. Hidden entities are left out.
pub struct ComponentMirror<T> {
    allocator: InstanceAllocator,
    instances: Vec<Option<(Slot, T, Affine)>>,
    scene_component: Option<T>,
}

impl<T: Clone + 'static> ComponentMirror<T> {
    /// Applies `changes`. Call it from [`RenderPass::apply`](crate::RenderPass::apply).
    pub fn apply(&mut self, changes: &ChangeSet) {
        if changes.is_reset() {
            self.scene_component = None;
        }
        for instance_index in self.allocator.list_despawned_indices(changes) {
            self.remove(instance_index);
        }
        for (slot, component) in changes.components::<T>() {
            match (component, self.allocator.get_index(*slot)) {
                _ if *slot == Slot::SCENE => self.scene_component.clone_from(component),
                (Some(component), instance_index) => {
                    let pose = self.pose(*slot).unwrap_or(Affine::IDENTITY);
                    let index = instance_index
                        .unwrap_or_else(|| self.allocator.allocate(Some(*slot)))
                        as usize;
                    self.instances.resize(self.instances.len().max(index + 1), None);
                    self.instances[index] = Some((*slot, component.clone(), pose));
                }
                (None, Some(instance_index)) => self.remove(instance_index),
                (None, None) => {}
            }
        }
        if !self.is_empty() {
            changes.for_each_pose(self.allocator.get_lookup(), |instance_index, new_pose| {
                if let Some((_, _, pose)) = &mut self.instances[instance_index as usize] {
                    *pose = *new_pose;
                }
            });
        }
    }

    /// Returns the pose of the entity in `slot`, for [`RenderPass::pose`](crate::RenderPass::pose).
    pub fn pose(&self, slot: Slot) -> Option<Affine> {
        Some(self.instances[self.allocator.get_index(slot)? as usize].as_ref()?.2)
    }

    /// Iterates over each entity's slot, component and pose.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T, &Affine)> {
        self.instances.iter().flatten().map(|(slot, component, pose)| (*slot, component, pose))
    }

    /// Returns whether no entity has the component.
    pub fn is_empty(&self) -> bool {
        self.allocator.is_empty()
    }

    /// Returns the component of the scene itself, which is not an entity.
    pub fn scene_component(&self) -> Option<&T> {
        self.scene_component.as_ref()
    }

    fn remove(&mut self, instance_index: u32) {
        self.instances[instance_index as usize] = None;
        self.allocator.release(instance_index);
    }
}

impl<T> Default for ComponentMirror<T> {
    fn default() -> Self {
        Self {
            allocator: InstanceAllocator::default(),
            instances: Vec::new(),
            scene_component: None,
        }
    }
}
