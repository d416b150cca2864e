//! Storage of local and world transforms, and their propagation down the hierarchy.

use std::ops::Range;

use caffeine_math::{Affine, ParentSpace};

use super::tree::EntityTree;
use crate::{
    components::Transform,
    slot::{Slot, SlotSet},
};

/// Each slot's local transform, and each child's world transform as of the last propagation. A root's
/// world transform is its local one, so none is stored.
#[derive(Default)]
pub(super) struct TransformStorage {
    pub(super) locals: Vec<Transform>,
    /// Allocated as zeroes, so that the pages which hold only roots take no memory.
    worlds: Vec<[[f32; 4]; 3]>,
    /// Slots whose local transform or parent changed since the last propagation.
    pub(super) dirty: SlotSet,
    stack: Vec<Slot>,
    /// Ancestors that were computed out of order, for a child in a lower slot.
    computed_early: SlotSet,
}

impl TransformStorage {
    /// Recomputes the world transforms of the dirty slots and their descendants, and adds those
    /// slots to `moved`.
    ///
    /// It iterates in slot order, which is memory order and nearly always has parents first.
    pub(super) fn propagate(&mut self, tree: &EntityTree, moved: &mut SlotSet) {
        self.reserve_world_transforms(tree);
        let Self { locals, worlds, dirty, stack, computed_early } = self;
        dirty.remove(Slot::SCENE);
        tree.add_descendants(dirty, stack);
        let parents = tree.parents();
        let locals = &locals[..];
        let worlds = &mut worlds[..];
        let mut last_parent = Slot::SCENE;
        let mut parent_space = ParentSpace::new(Affine::IDENTITY);
        for run in dirty.runs_masked(|word| tree.with_parent().word(word)) {
            let rows = run.clone().zip(&parents[run.clone()]).zip(&locals[run]);
            for ((index, &parent), local) in rows {
                if parent != last_parent {
                    if parent.index() > index {
                        let is_pending = |&ancestor: &Slot| {
                            ancestor.index() > index
                                && dirty.contains(ancestor)
                                && computed_early.insert(ancestor)
                        };
                        stack.extend(tree.ancestors_inclusive(parent).take_while(is_pending));
                        compute_ancestor_transforms(stack, tree, locals, worlds);
                    }
                    parent_space =
                        ParentSpace::new(get_world_transform(parent.index(), tree, locals, worlds));
                    last_parent = parent;
                }
                worlds[index] = parent_space
                    .compose_child(local.position, local.rotation.quat(), local.scale)
                    .rows;
            }
        }
        moved.union_with(dirty);
        dirty.clear();
        computed_early.clear();
    }

    /// Iterates over the world transforms of the slots in `run`, as of the last propagation.
    #[inline]
    pub(super) fn iter_world_transforms(
        &self,
        tree: &EntityTree,
        run: Range<usize>,
    ) -> impl Iterator<Item = Affine> {
        let rows = tree.parents()[run.clone()].iter().zip(&self.locals[run.clone()]);
        rows.zip(&self.worlds[run])
            .map(|((&parent, local), world)| select_world_transform(parent, local, world))
    }

    /// Returns the current world transform of `slot`, even if propagation is pending.
    pub(super) fn world_from_local(&self, tree: &EntityTree, slot: Slot) -> Affine {
        if tree.parent(slot).is_none() {
            return self.locals[slot.index()].to_affine();
        } else if self.dirty.is_clear() {
            return Affine { rows: self.worlds[slot.index()] };
        }
        let ancestors: Vec<Slot> = tree.ancestors_inclusive(slot).collect();
        let from_root = ancestors.iter().rev().map(|slot| self.locals[slot.index()].to_affine());
        from_root.reduce(|parent, local| parent * local).unwrap_or_default()
    }

    fn reserve_world_transforms(&mut self, tree: &EntityTree) {
        if self.worlds.len() < self.locals.len() {
            let resized = vec![[[0.0; 4]; 3]; self.locals.capacity()];
            let old = std::mem::replace(&mut self.worlds, resized);
            for child in tree.with_parent().iter().take_while(|child| child.index() < old.len()) {
                self.worlds[child.index()] = old[child.index()];
            }
        }
    }
}

/// Drains `ancestors`, which is ordered from child to root, and computes their world transforms.
#[cold]
fn compute_ancestor_transforms(
    ancestors: &mut Vec<Slot>,
    tree: &EntityTree,
    locals: &[Transform],
    worlds: &mut [[[f32; 4]; 3]],
) {
    for slot in ancestors.drain(..).rev() {
        if let Some(parent) = tree.parent(slot) {
            let world_from_parent = get_world_transform(parent.index(), tree, locals, worlds);
            worlds[slot.index()] = (world_from_parent * locals[slot.index()].to_affine()).rows;
        }
    }
}

#[inline(always)]
fn get_world_transform(
    index: usize,
    tree: &EntityTree,
    locals: &[Transform],
    worlds: &[[[f32; 4]; 3]],
) -> Affine {
    select_world_transform(tree.parents()[index], &locals[index], &worlds[index])
}

#[inline(always)]
fn select_world_transform(parent: Slot, local: &Transform, world: &[[f32; 4]; 3]) -> Affine {
    if parent == Slot::SCENE { local.to_affine() } else { Affine { rows: *world } }
}
