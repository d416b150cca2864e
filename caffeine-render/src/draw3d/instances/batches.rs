//! Assigns reference-counted ids and a stable draw order to the batch keys in use.

use std::collections::BTreeMap;

use crate::draw3d::mesh::{AlphaMode, MaterialTextureSet, MeshPartId, ShadingModel};

/// The state that instances must share to be drawn in one call. Batches are drawn in key order,
/// which minimises GPU state changes and is independent of editing history.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BatchKey {
    pub(crate) alpha_mode: AlphaMode,
    pub(crate) double_sided: bool,
    pub(crate) shading: ShadingModel,
    pub(crate) textures: MaterialTextureSet,
    pub(crate) part: MeshPartId,
}

/// Maps each batch key in use to an id.
#[derive(Default)]
pub(crate) struct BatchTable {
    ids: BTreeMap<BatchKey, u32>,
    entries: Vec<BatchEntry>,
    free_ids: Vec<u32>,
    is_ordered: bool,
}

struct BatchEntry {
    key: BatchKey,
    reference_count: u32,
    order: u32,
}

impl BatchTable {
    pub(super) fn acquire(&mut self, key: BatchKey) -> u32 {
        let id = *self.ids.entry(key.clone()).or_insert_with(|| {
            self.is_ordered = false;
            self.free_ids.pop().unwrap_or_else(|| {
                self.entries.push(BatchEntry { key: key.clone(), reference_count: 0, order: 0 });
                self.entries.len() as u32 - 1
            })
        });
        let entry = &mut self.entries[id as usize];
        entry.key = key;
        entry.reference_count += 1;
        id
    }

    pub(super) fn release(&mut self, id: u32) {
        let entry = &mut self.entries[id as usize];
        entry.reference_count -= 1;
        if entry.reference_count == 0 {
            self.ids.remove(&entry.key);
            self.free_ids.push(id);
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &BatchKey> {
        self.ids.keys()
    }

    #[inline]
    pub(super) fn key(&self, id: u32) -> &BatchKey {
        &self.entries[id as usize].key
    }

    /// Returns the batch's position in key order, as of the last
    /// [`update_order`](Self::update_order).
    #[inline]
    pub(super) fn order(&self, id: u32) -> u32 {
        self.entries[id as usize].order
    }

    pub(super) fn update_order(&mut self) {
        if !std::mem::replace(&mut self.is_ordered, true) {
            for (&id, order) in self.ids.values().zip(0..) {
                self.entries[id as usize].order = order;
            }
        }
    }
}
