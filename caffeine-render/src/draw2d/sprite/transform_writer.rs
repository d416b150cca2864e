//! Writes sprite poses to the storage buffers. This is the hottest loop of a frame, so it makes no
//! calls and defers grid updates.

use caffeine_ecs::{Slot, SlotInserter};
use caffeine_math::Affine;
use wide::f32x4;

use crate::{gpu::storage_buffer::StorageBufferWriter, spatial::loose_grid::LooseGrid};

pub(super) struct TransformWriter<'a> {
    pub(super) positions: StorageBufferWriter<'a, [f32; 3]>,
    pub(super) axes: StorageBufferWriter<'a, [f32; 6]>,
    /// The instance indices of the sprites that may have changed grid cell.
    pub(super) cell_changed: SlotInserter<'a>,
    /// The instance indices of the sprites whose axes changed, so their radius may have grown.
    pub(super) axes_changed: SlotInserter<'a>,
    pub(super) sort_keys_changed: bool,
}

impl TransformWriter<'_> {
    #[inline(always)]
    pub(super) fn set_pose(&mut self, instance_index: u32, pose: &Affine) {
        let index = instance_index as usize;
        let lanes = f32x4::from_array;
        let [[xx, yx, _, x], [xy, yy, _, y], [xz, yz, _, z]] = pose.rows;
        let [old_x, old_y, old_z] = *self.positions.get(index);
        self.positions.set(index, [x, y, z]);
        self.sort_keys_changed |= old_z != z;

        let [a, b, c, d, e, f] = *self.axes.get(index);
        let axis_differences = lanes([a, b, c, d]).simd_ne(lanes([xx, yx, xy, yy]))
            | lanes([e, f, 0.0, 0.0]).simd_ne(lanes([xz, yz, 0.0, 0.0]));
        if axis_differences.any() {
            self.axes.set(index, [xx, yx, xy, yy, xz, yz]);
            self.axes_changed.insert(Slot(instance_index));
        }
        if LooseGrid::crosses_cells([old_x, old_y], [x, y]) {
            self.cell_changed.insert(Slot(instance_index));
        }
    }
}
