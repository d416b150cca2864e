//! Sorts the visible quads by [`SortKey`](super::SortKey) and splits them into draw calls.

use std::ops::Range;

use caffeine_ecs::{Slot, SlotSet};
use caffeine_math::Rect2D;

use super::{DrawModifiers, QuadRuns, SpriteStore};
use crate::{
    camera::frame_views::Space,
    gpu::{device::RenderDevice, storage_buffer::StorageBuffer},
    spatial::radix_sort::RadixSorter,
};

pub(super) struct QuadSorter {
    /// The instance indices of the visible quads, from back to front.
    pub(super) draw_order: StorageBuffer<u32>,
    /// Ranges of `draw_order` with the same space and sheet. Each is one draw call.
    pub(super) batches: Vec<(Space, usize, Range<u32>)>,
    /// The quad runs of the frame being built.
    pub(super) quad_runs: QuadRuns,
    previous_quad_runs: QuadRuns,
    /// The visible sprites sorted by rank only. Reused while only their layer, z or y changes.
    sprites_by_rank: Vec<u32>,
    /// The visible sprites from back to front, while there are quad runs to merge them with.
    sorted_sprites: Vec<u32>,
    /// Whether all visible sprites are on the same layer.
    has_one_layer: bool,
    visible: SlotSet,
    sorter: RadixSorter,
}

impl QuadSorter {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            draw_order: StorageBuffer::new(device),
            batches: Vec::new(),
            quad_runs: QuadRuns::default(),
            previous_quad_runs: QuadRuns::default(),
            sprites_by_rank: Vec::new(),
            sorted_sprites: Vec::new(),
            has_one_layer: true,
            visible: SlotSet::default(),
            sorter: RadixSorter::default(),
        }
    }

    /// Returns the number of visible sprites from the grid.
    pub(super) fn sprite_count(&self) -> usize {
        self.sprites_by_rank.len()
    }

    /// Recomputes the outdated stages of the draw order. Returns whether any was outdated.
    pub(super) fn update(
        &mut self,
        store: &mut SpriteStore,
        modifiers: &mut DrawModifiers,
        view: Rect2D,
        has_one_sheet: bool,
    ) -> bool {
        let needs_cull = store.grid.update_view(view) | std::mem::take(&mut store.ranks_changed);
        let runs_changed = self.quad_runs != self.previous_quad_runs;
        let needs_sort = needs_cull
            | std::mem::take(&mut store.sort_keys_changed)
            | std::mem::take(&mut modifiers.y_order_changed)
            | (runs_changed && self.previous_quad_runs.runs.is_empty());
        std::mem::swap(&mut self.quad_runs, &mut self.previous_quad_runs);
        self.quad_runs.clear();
        if needs_cull {
            // Iterating over a bit set yields index order, which is usually also rank order.
            self.visible.clear();
            let mut in_view = self.visible.inserter(store.ranks.len());
            store.grid.query_area(view, |instance_indices| {
                instance_indices.iter().for_each(|&index| in_view.insert(Slot(index)))
            });
            self.sprites_by_rank.clear();
            self.visible
                .iter()
                .for_each(|instance_index| self.sprites_by_rank.push(instance_index.0));
            self.sorter.sort_by_rank(&mut self.sprites_by_rank, &store.ranks);
        }
        if needs_cull | std::mem::take(&mut store.layers_changed) {
            let layer = |&instance_index: &u32| store.layers[instance_index as usize];
            self.has_one_layer = self
                .sprites_by_rank
                .iter()
                .all(|index| layer(index) == layer(&self.sprites_by_rank[0]));
        }
        if needs_sort {
            self.sort_sprites(store, modifiers);
        }
        if needs_sort || runs_changed {
            let ends = self.merge_quad_runs(store, modifiers);
            self.build_batches(store, ends, has_one_sheet);
            self.draw_order.mark_all_dirty();
        }
        needs_sort || runs_changed
    }

    fn sort_sprites(&mut self, store: &SpriteStore, modifiers: &DrawModifiers) {
        let sorted = &mut self.sorted_sprites;
        sorted.clone_from(&self.sprites_by_rank);
        if modifiers.sorts_by_y {
            self.sorter.sort(sorted, |instance_index| store.get_y_key(instance_index, modifiers));
        }
        self.sorter.sort(sorted, |instance_index| store.get_z_key(instance_index));
        if !self.has_one_layer {
            self.sorter.sort(sorted, |instance_index| {
                store.layers[instance_index as usize] as u32 ^ 1 << 31
            });
        }
    }

    /// Merges the sprites and the quad runs into `draw_order`. Returns the end offset of each
    /// space.
    fn merge_quad_runs(&mut self, store: &SpriteStore, modifiers: &DrawModifiers) -> [usize; 3] {
        let draw_order = &mut self.draw_order.items;
        if self.previous_quad_runs.runs.is_empty() {
            std::mem::swap(draw_order, &mut self.sorted_sprites);
            return [draw_order.len(); 3];
        }
        let mut runs: Vec<_> = self.previous_quad_runs.runs.iter().collect();
        runs.sort_by_key(|(sort_key, _)| sort_key);
        let mut sprites = &self.sorted_sprites[..];
        let mut runs = runs.into_iter().peekable();
        draw_order.clear();
        Space::ALL.map(|space| {
            while let Some((sort_key, range)) =
                runs.next_if(|(sort_key, _)| sort_key.space == space)
            {
                let behind_count = sprites
                    .partition_point(|&index| store.compute_sort_key(index, modifiers) < *sort_key);
                draw_order.extend(sprites.split_off(..behind_count).unwrap_or_default());
                draw_order.extend(&self.previous_quad_runs.instance_indices[range.clone()]);
            }
            draw_order.extend(std::mem::take(&mut sprites));
            draw_order.len()
        })
    }

    fn build_batches(&mut self, store: &SpriteStore, ends: [usize; 3], has_one_sheet: bool) {
        let sheet = |instance_index: &u32| store.get_style(*instance_index).sheet();
        let mut start = 0;
        self.batches.clear();
        for (space, end) in Space::ALL.into_iter().zip(ends) {
            while let [first, ..] = &self.draw_order.items[start..end] {
                let rest = &self.draw_order.items[start..end];
                let find_sheet_change =
                    || rest.iter().position(|instance_index| sheet(instance_index) != sheet(first));
                let len =
                    if has_one_sheet { None } else { find_sheet_change() }.unwrap_or(rest.len());
                self.batches.push((space, sheet(first), start as u32..(start + len) as u32));
                start += len;
            }
        }
    }
}
