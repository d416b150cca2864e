//! Retained per-instance data of all sprites and quads, kept in sync with the world and the GPU.

use caffeine_ecs::{ChangeSet, Slot, SlotSet};
use caffeine_math::Affine;

use super::{
    DrawModifiers, QuadKind, QuadStyle, SortKey, SpriteRenderer, style_table::StyleTable,
    transform_writer::TransformWriter,
};
use crate::{
    camera::frame_views::Space,
    gpu::{device::RenderDevice, storage_buffer::StorageBuffer},
    spatial::{
        instance_allocator::InstanceAllocator, loose_grid::LooseGrid, radix_sort::float_to_sort_key,
    },
    texture::atlas::TextureAtlas,
};

/// All sprites, as a struct of arrays. A sprite's instance index is stable, so only changes are
/// uploaded.
pub(crate) struct SpriteStore {
    /// Separate from `axes`, because most moving sprites neither rotate nor scale.
    pub(super) positions: StorageBuffer<[f32; 3]>,
    /// The sprite's local X and Y axes in world space.
    pub(super) axes: StorageBuffer<[f32; 6]>,
    /// Each sprite's index in `style_table`.
    pub(super) style_indices: StorageBuffer<u32>,
    pub(super) style_table: StyleTable,
    pub(super) layers: Vec<i32>,
    pub(super) ranks: Vec<u64>,
    pub(super) grid: LooseGrid,
    /// Whether a sprite in view changed its rank.
    pub(super) ranks_changed: bool,
    /// Whether a sprite changed its layer, z or sheet.
    pub(super) sort_keys_changed: bool,
    pub(super) layers_changed: bool,
    pub(super) allocator: InstanceAllocator,
    /// Scratch space for a [`TransformWriter`].
    cell_changed: SlotSet,
    axes_changed: SlotSet,
}

impl SpriteStore {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self {
            positions: StorageBuffer::new(device),
            axes: StorageBuffer::new(device),
            style_indices: StorageBuffer::new(device),
            style_table: StyleTable::new(device),
            layers: Vec::new(),
            ranks: Vec::new(),
            grid: LooseGrid::default(),
            ranks_changed: false,
            sort_keys_changed: false,
            layers_changed: false,
            allocator: InstanceAllocator::default(),
            cell_changed: SlotSet::default(),
            axes_changed: SlotSet::default(),
        }
    }

    pub(super) fn apply(&mut self, changes: &ChangeSet, atlas: &mut TextureAtlas) {
        for instance_index in self.allocator.list_despawned_indices(changes) {
            self.remove(instance_index);
        }
        for (slot, sprite) in changes.components::<SpriteRenderer>() {
            match (sprite, self.allocator.get_index(*slot)) {
                (Some(sprite), Some(instance_index)) => {
                    self.set_sprite(instance_index, sprite, atlas)
                }
                (Some(sprite), None) if *slot != Slot::SCENE => {
                    self.add(Some(*slot), sprite, atlas);
                }
                (None, Some(instance_index)) => self.remove(instance_index),
                _ => {}
            }
        }
        if self.allocator.is_empty() {
            return;
        }
        self.write_transforms(|writer, allocator| {
            changes.for_each_pose(allocator.get_lookup(), |instance_index, pose| {
                writer.set_pose(instance_index, pose)
            });
        });
        for &(slot, rank) in changes.ranks() {
            if let Some(instance_index) = self.allocator.get_index(slot) {
                self.set_rank(instance_index, rank);
            }
        }
    }

    /// Adds a sprite and returns its instance index. It enters the grid when its pose is first set.
    pub(super) fn add(
        &mut self,
        owner: Option<Slot>,
        sprite: &SpriteRenderer,
        atlas: &mut TextureAtlas,
    ) -> u32 {
        let style_index = self.style_table.acquire(sprite, atlas);
        let instance_index = self.allocate_instance(owner, style_index);
        self.layers[instance_index as usize] = sprite.layer;
        instance_index
    }

    /// Allocates an instance index for a sprite or a quad.
    #[inline]
    pub(super) fn allocate_instance(&mut self, owner: Option<Slot>, style_index: u32) -> u32 {
        let instance_index = self.allocator.allocate(owner);
        if instance_index as usize == self.ranks.len() {
            self.positions.items.push([0.0; 3]);
            self.axes.items.push([0.0; 6]);
            self.style_indices.items.push(0);
            self.layers.push(0);
            self.ranks.push(0);
        }
        self.style_indices.set(instance_index as usize, style_index);
        // NaN differs from every pose, so the first pose is uploaded and inserts the sprite in the
        // grid.
        self.axes.items[instance_index as usize] = [f32::NAN; 6];
        instance_index
    }

    pub(super) fn remove(&mut self, instance_index: u32) {
        self.grid.remove(instance_index);
        self.free_instance(instance_index);
    }

    /// Frees an index from [`allocate_instance`](Self::allocate_instance) and releases its style.
    #[inline]
    pub(super) fn free_instance(&mut self, instance_index: u32) {
        self.style_table.release(self.style_indices.items[instance_index as usize]);
        self.allocator.release(instance_index);
    }

    #[inline]
    pub(super) fn get_style(&self, instance_index: u32) -> &QuadStyle {
        &self.style_table.styles.items[self.style_indices.items[instance_index as usize] as usize]
    }

    pub(crate) fn is_pixel_art(&self) -> bool {
        self.style_table.is_pixel_art
    }

    #[inline]
    pub(super) fn set_sprite(
        &mut self,
        instance_index: u32,
        sprite: &SpriteRenderer,
        atlas: &mut TextureAtlas,
    ) {
        let index = instance_index as usize;
        let old_style_index = self.style_indices.items[index];
        if self.style_table.try_reuse(old_style_index, sprite) {
            return;
        }
        let old = *self.get_style(instance_index);
        self.style_table.release(old_style_index);
        let style_index = self.style_table.acquire(sprite, atlas);
        if style_index != old_style_index {
            self.style_indices.set(index, style_index);
        }
        self.layers_changed |=
            std::mem::replace(&mut self.layers[index], sprite.layer) != sprite.layer;
        self.sort_keys_changed |=
            self.layers_changed || old.sheet() != self.get_style(instance_index).sheet();
        if old.max_extent() != self.get_style(instance_index).max_extent() {
            self.update_grid_cell(instance_index);
        }
    }

    /// Rebuilds the styles of the sprites for which `is_stale` returns true.
    pub(super) fn rebuild_styles(
        &mut self,
        is_stale: impl Fn(&SpriteRenderer) -> bool,
        atlas: &mut TextureAtlas,
    ) {
        let resized = self.style_table.rebuild_styles(is_stale, atlas);
        self.sort_keys_changed = true;
        if resized.is_clear() {
            return;
        }
        for instance_index in 0..self.ranks.len() as u32 {
            if resized.contains(Slot(self.style_indices.items[instance_index as usize]))
                && self.grid.contains(instance_index)
            {
                self.update_grid_cell(instance_index);
            }
        }
    }

    pub(super) fn set_pose(&mut self, instance_index: u32, pose: &Affine) {
        self.write_transforms(|writer, _| writer.set_pose(instance_index, pose));
    }

    #[inline(never)]
    fn write_transforms(
        &mut self,
        set_poses: impl FnOnce(&mut TransformWriter, &InstanceAllocator),
    ) {
        let mut writer = TransformWriter {
            positions: self.positions.writer(),
            axes: self.axes.writer(),
            cell_changed: self.cell_changed.inserter(self.ranks.len()),
            axes_changed: self.axes_changed.inserter(self.ranks.len()),
            sort_keys_changed: self.sort_keys_changed,
        };
        set_poses(&mut writer, &self.allocator);
        self.sort_keys_changed = writer.sort_keys_changed;
        self.commit_grid_changes();
    }

    fn commit_grid_changes(&mut self) {
        let mut to_reinsert = std::mem::take(&mut self.cell_changed);
        let has_outgrown = |&Slot(instance_index): &Slot| {
            !self.grid.fits_finest_level(instance_index, self.compute_radius(instance_index))
        };
        self.axes_changed
            .iter()
            .filter(has_outgrown)
            .for_each(|instance_index| _ = to_reinsert.insert(instance_index));
        to_reinsert.iter().for_each(|Slot(instance_index)| self.update_grid_cell(instance_index));
        self.axes_changed.clear();
        to_reinsert.clear();
        self.cell_changed = to_reinsert;
    }

    #[inline]
    pub(super) fn set_rank(&mut self, instance_index: u32, rank: u64) {
        if std::mem::replace(&mut self.ranks[instance_index as usize], rank) != rank {
            self.ranks_changed |= self.grid.is_in_view(instance_index);
        }
    }

    #[inline]
    fn update_grid_cell(&mut self, instance_index: u32) {
        let [x, y, _] = self.positions.items[instance_index as usize];
        self.grid.insert(instance_index, [x, y], self.compute_radius(instance_index));
    }

    /// Returns a sprite's maximum distance from its position along world X or Y.
    #[inline(always)]
    fn compute_radius(&self, instance_index: u32) -> f32 {
        let [xx, yx, xy, yy, ..] = self.axes.items[instance_index as usize];
        let [extent_x, extent_y] = self.get_style(instance_index).max_extent();
        (xx.abs() * extent_x + yx.abs() * extent_y).max(xy.abs() * extent_x + yy.abs() * extent_y)
    }

    /// Reinserts a sprite that was [excluded](LooseGrid::exclude) from the grid.
    pub(super) fn reinsert_in_grid(&mut self, instance_index: u32) {
        self.grid.remove(instance_index);
        self.update_grid_cell(instance_index);
    }

    #[inline]
    pub(super) fn pose(&self, instance_index: u32) -> Affine {
        let [xx, yx, xy, yy, xz, yz] = self.axes.items[instance_index as usize];
        let [x, y, z] = self.positions.items[instance_index as usize];
        Affine { rows: [[xx, yx, 0.0, x], [xy, yy, 0.0, y], [xz, yz, 1.0, z]] }
    }

    /// Returns the sort key of a sprite in the grid.
    pub(super) fn compute_sort_key(
        &self,
        instance_index: u32,
        modifiers: &DrawModifiers,
    ) -> SortKey {
        SortKey {
            space: Space::World,
            layer: self.layers[instance_index as usize],
            z: self.get_z_key(instance_index),
            y: self.get_y_key(instance_index, modifiers),
            rank: self.ranks[instance_index as usize],
            kind: QuadKind::Sprite,
        }
    }

    #[inline]
    pub(super) fn get_y_key(&self, instance_index: u32, modifiers: &DrawModifiers) -> u32 {
        self.allocator.get_owner(instance_index).map_or(0, |slot| modifiers.get_y_key(slot))
    }

    /// Returns a sprite's z as an order-preserving integer key.
    #[inline]
    pub(super) fn get_z_key(&self, instance_index: u32) -> u32 {
        float_to_sort_key(self.positions.items[instance_index as usize][2])
    }
}
