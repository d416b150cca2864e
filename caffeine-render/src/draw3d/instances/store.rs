//! Retained per-instance data of all entities with meshes, kept in sync with the world and the GPU.

use caffeine_ecs::{AssetId, ChangeSet, Slot, SlotSet};
use caffeine_math::{Aabb, Affine};
use foldhash::{HashMap, HashSet};

use super::{
    BatchKey, DirtyRegions, batches::BatchTable, gpu_material::GpuMaterial,
    spatial_index::SpatialIndex,
};
use crate::{
    draw3d::mesh::{AlphaMode, Material, MaterialTextureSet, MeshCache, MeshRenderer},
    gpu::{device::RenderDevice, storage_buffer::StorageBuffer},
    spatial::instance_allocator::InstanceAllocator,
};

/// The rows of an [`Affine`].
type PoseRows = [[f32; 4]; 3];

/// NaN differs from every pose, so the first pose always updates the spatial index.
const NO_POSE: PoseRows = [[f32::NAN; 4]; 3];

/// All mesh instances, as a struct of arrays. An instance's index is stable, so only changes are
/// uploaded.
pub(crate) struct MeshInstances {
    pub(crate) poses: StorageBuffer<PoseRows>,
    pub(crate) gpu_materials: StorageBuffer<GpuMaterial>,
    pub(crate) allocator: InstanceAllocator,
    pub(crate) batches: BatchTable,
    pub(crate) spatial_index: SpatialIndex,
    /// The regions with changes that affect shadow maps.
    pub(crate) dirty_regions: DirtyRegions,
    /// The regions with changes that affect draw lists.
    pub(crate) draw_list_dirty_regions: DirtyRegions,
    /// `None` while an instance has nothing to draw.
    pub(super) shapes: Vec<Option<InstanceShape>>,
    pub(super) ranks: Vec<u64>,
    sources: Vec<MeshRenderer>,
    /// By slot, because an entity may get its material before its mesh.
    materials: HashMap<Slot, Material>,
    /// The indices of the instances that reference each mesh.
    instances_by_mesh: HashMap<AssetId, HashSet<u32>>,
    /// The indices of the instances that just moved within their boxes in the spatial index.
    moved_within_bounds: SlotSet,
    /// The indices of the instances that just left their boxes or changed handedness.
    moved_out_of_bounds: SlotSet,
}

#[derive(Clone, Copy)]
pub(super) struct InstanceShape {
    /// In local space.
    pub(super) bounds: Aabb,
    pub(super) batch: u32,
    /// Whether its pose has a negative determinant, which reverses the triangle winding.
    pub(super) is_mirrored: bool,
}

impl MeshInstances {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            poses: StorageBuffer::new(device),
            gpu_materials: StorageBuffer::new(device),
            allocator: InstanceAllocator::default(),
            batches: BatchTable::default(),
            spatial_index: SpatialIndex::default(),
            dirty_regions: DirtyRegions::default(),
            draw_list_dirty_regions: DirtyRegions::default(),
            shapes: Vec::new(),
            ranks: Vec::new(),
            sources: Vec::new(),
            materials: HashMap::default(),
            instances_by_mesh: HashMap::default(),
            moved_within_bounds: SlotSet::default(),
            moved_out_of_bounds: SlotSet::default(),
        }
    }

    /// Returns the maximum instance count that the adapter supports.
    pub(crate) fn get_max_count(device: &RenderDevice) -> usize {
        StorageBuffer::<PoseRows>::get_max_len(device)
    }

    pub(crate) fn apply(&mut self, changes: &ChangeSet, mesh_cache: &MeshCache) {
        for instance_index in self.allocator.list_despawned_indices(changes) {
            self.remove(instance_index);
        }
        if changes.is_reset() {
            self.materials.clear();
        } else if !self.materials.is_empty() {
            for slot in changes.despawned() {
                self.materials.remove(slot);
            }
        }
        for (slot, material) in changes.components::<Material>() {
            let old = match material {
                Some(material) => self.materials.insert(*slot, material.clone()),
                None => self.materials.remove(slot),
            };
            if let Some(instance_index) =
                self.allocator.get_index(*slot).filter(|_| old != *material)
            {
                self.rebuild_instance(instance_index, mesh_cache);
            }
        }
        for (slot, source) in changes.components::<MeshRenderer>() {
            match (source, self.allocator.get_index(*slot)) {
                (Some(source), instance_index) if *slot != Slot::SCENE => {
                    let instance_index = instance_index.unwrap_or_else(|| self.add(*slot));
                    if self.sources[instance_index as usize] != *source {
                        self.set_source(instance_index, source.clone());
                        self.rebuild_instance(instance_index, mesh_cache);
                    }
                }
                (None, Some(instance_index)) => self.remove(instance_index),
                _ => {}
            }
        }
        if !self.allocator.is_empty() {
            self.apply_poses_and_ranks(changes);
        }
        // Otherwise each part of a partial change set would rebuild the whole tree.
        if !changes.is_partial() {
            self.commit_changes();
        }
    }

    fn apply_poses_and_ranks(&mut self, changes: &ChangeSet) {
        self.set_poses(changes);
        self.update_moved_bounds();
        for &(slot, rank) in changes.ranks() {
            if let Some(instance_index) = self.allocator.get_index(slot) {
                self.ranks[instance_index as usize] = rank;
                self.draw_list_dirty_regions.add(self.spatial_index.get_bounds(instance_index));
            }
        }
    }

    /// Updates the spatial index and the batch order. Call it before queries and drawing.
    pub(crate) fn commit_changes(&mut self) {
        self.spatial_index.commit_changes();
        self.batches.update_order();
    }

    /// Updates the instances that use the mesh `id`, after it was added to, removed from or
    /// replaced in `mesh_cache`.
    pub(crate) fn handle_mesh_change(&mut self, id: AssetId, mesh_cache: &MeshCache) {
        let mut users =
            Vec::from_iter(self.instances_by_mesh.get(&id).into_iter().flatten().copied());
        users.sort_unstable();
        for instance_index in users {
            self.set_shape(instance_index, None);
            self.rebuild_instance(instance_index, mesh_cache);
        }
        self.spatial_index.refit();
    }

    pub(crate) fn used_meshes(&self) -> impl Iterator<Item = AssetId> {
        self.instances_by_mesh.keys().copied()
    }

    pub(crate) fn local_bounds(&self, slot: Slot) -> Option<Aabb> {
        Some(self.shapes[self.allocator.get_index(slot)? as usize]?.bounds)
    }

    #[inline]
    pub(crate) fn pose(&self, instance_index: u32) -> Affine {
        Affine { rows: self.poses.items[instance_index as usize] }
    }

    /// Adds an instance with no mesh and no pose, and returns its index.
    fn add(&mut self, owner: Slot) -> u32 {
        let instance_index = self.allocator.allocate(Some(owner));
        if instance_index as usize == self.sources.len() {
            self.poses.items.push(NO_POSE);
            self.gpu_materials.items.push(GpuMaterial::default());
            self.shapes.push(None);
            self.ranks.push(0);
            self.sources.push(create_empty_renderer());
            self.spatial_index.push();
        }
        instance_index
    }

    fn remove(&mut self, instance_index: u32) {
        self.set_shape(instance_index, None);
        self.set_source(instance_index, create_empty_renderer());
        self.poses.items[instance_index as usize] = NO_POSE;
        self.allocator.release(instance_index);
    }

    fn set_source(&mut self, instance_index: u32, source: MeshRenderer) {
        let new = source.mesh;
        let old = std::mem::replace(&mut self.sources[instance_index as usize], source).mesh;
        if let Some((id, users)) =
            old.and_then(|id| Some((id, self.instances_by_mesh.get_mut(&id)?)))
        {
            users.remove(&instance_index);
            if users.is_empty() {
                self.instances_by_mesh.remove(&id);
            }
        }
        if let Some(id) = new {
            self.instances_by_mesh.entry(id).or_default().insert(instance_index);
        }
    }

    /// Recomputes an instance's draw data and GPU material from its components.
    fn rebuild_instance(&mut self, instance_index: u32, mesh_cache: &MeshCache) {
        let index = instance_index as usize;
        let own_material =
            self.allocator.get_owner(instance_index).and_then(|slot| self.materials.get(&slot));
        let Some((part, bounds, material)) = mesh_cache.resolve(&self.sources[index], own_material)
        else {
            return self.set_shape(instance_index, None);
        };
        let Material { alpha_mode, double_sided, shading, .. } = *material;
        let key = BatchKey {
            alpha_mode,
            double_sided,
            shading,
            textures: MaterialTextureSet::from_material(material),
            part,
        };
        self.gpu_materials.set(index, GpuMaterial::from_material(material));
        if self.shapes[index].is_none_or(|shape| *self.batches.key(shape.batch) != key) {
            let batch = self.batches.acquire(key);
            let is_mirrored = self.pose(instance_index).is_mirrored();
            self.set_shape(instance_index, Some(InstanceShape { bounds, batch, is_mirrored }));
        } else if alpha_mode == AlphaMode::Cutout {
            self.dirty_regions.add(self.spatial_index.get_bounds(instance_index));
        }
    }

    fn set_shape(&mut self, instance_index: u32, shape: Option<InstanceShape>) {
        if let Some(old) = std::mem::replace(&mut self.shapes[instance_index as usize], shape) {
            self.batches.release(old.batch);
            self.update_bounds(instance_index, &Aabb::EMPTY);
        }
        if let Some(shape) = shape {
            self.update_bounds(
                instance_index,
                &shape.bounds.transform_by(&self.pose(instance_index)),
            );
        }
    }

    /// The hottest loop of a frame, so it makes no calls. It records the moved instances in
    /// `moved_within_bounds` and `moved_out_of_bounds`.
    #[inline(never)]
    fn set_poses(&mut self, changes: &ChangeSet) {
        let mut poses = self.poses.writer();
        let shapes = &mut self.shapes[..];
        let mut moved_within_bounds = self.moved_within_bounds.inserter(shapes.len());
        let mut moved_out_of_bounds = self.moved_out_of_bounds.inserter(shapes.len());
        changes.for_each_pose(self.allocator.get_lookup(), |instance_index, pose| {
            let index = instance_index as usize;
            let pairs = poses.get(index).as_flattened().iter().zip(pose.rows.as_flattened());
            if pairs.fold(true, |are_equal, (old, new)| are_equal & (old == new)) {
                return;
            }
            poses.set(index, pose.rows);
            let Some(shape) = &mut shapes[index] else { return };
            let is_mirrored = pose.is_mirrored();
            let fat_bounds = self.spatial_index.get_bounds(instance_index);
            if is_mirrored == shape.is_mirrored
                && fat_bounds.contains_transformed_aabb(&shape.bounds, pose)
            {
                moved_within_bounds.insert(Slot(instance_index));
            } else {
                shape.is_mirrored = is_mirrored;
                moved_out_of_bounds.insert(Slot(instance_index));
            }
        });
    }

    fn update_moved_bounds(&mut self) {
        self.dirty_regions.add_all(
            self.moved_within_bounds
                .iter()
                .map(|Slot(instance_index)| self.spatial_index.get_bounds(instance_index)),
        );
        self.moved_within_bounds.clear();
        let mut moved_out_of_bounds = std::mem::take(&mut self.moved_out_of_bounds);
        for Slot(instance_index) in moved_out_of_bounds.iter() {
            if let Some(shape) = self.shapes[instance_index as usize] {
                self.update_bounds(
                    instance_index,
                    &shape.bounds.transform_by(&self.pose(instance_index)),
                );
            }
        }
        moved_out_of_bounds.clear();
        self.moved_out_of_bounds = moved_out_of_bounds;
    }

    fn update_bounds(&mut self, instance_index: u32, tight: &Aabb) {
        let old = *self.spatial_index.get_bounds(instance_index);
        self.spatial_index.set_bounds(instance_index, tight);
        for bounds in [&old, self.spatial_index.get_bounds(instance_index)] {
            self.dirty_regions.add(bounds);
            self.draw_list_dirty_regions.add(bounds);
        }
    }
}

fn create_empty_renderer() -> MeshRenderer {
    MeshRenderer { mesh: None, mesh_part: String::new() }
}
