//! Retained mesh instances, one per entity with a mesh: storage, culling, batching and picking.

mod batches;
mod dirty_regions;
mod draw_list;
mod gpu_material;
mod pick;
mod spatial_index;
mod store;

pub use self::pick::{RayCast, RayHit};
pub(crate) use self::{
    batches::BatchKey,
    dirty_regions::DirtyRegions,
    draw_list::{Culler, DrawList, DrawRun},
    store::MeshInstances,
};
